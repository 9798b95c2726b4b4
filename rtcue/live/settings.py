"""A preset and the arguments that overrule it, merged into the settings of one run."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from rtcue.config.preset import Preset, load_preset
from rtcue.config.rig import OutputSettings, TransportMode
from rtcue.config.tables import read_table, read_value
from rtcue.config.tracker import TrackerSettings
from rtcue.live.set_list import SetList

PathLike = str | os.PathLike[str]
Outputs = Sequence[Mapping[str, Any] | OutputSettings]


def merge_settings(
    preset: PathLike | Preset,
    tracker_changes: Mapping[str, Any],
    *,
    channels: Sequence[int] = (),
    outputs: Outputs = (),
    offset_ms: float | None = None,
    transport: str | None = None,
) -> tuple[Preset, SetList]:
    """`outputs` add to the preset's own. Any other argument that is not None replaces its value."""
    preset = preset if isinstance(preset, Preset) else load_preset(preset)
    added = [x if isinstance(x, OutputSettings) else OutputSettings.read(x) for x in outputs]
    changes = {key: value for key, value in tracker_changes.items() if value is not None}
    tracker = read_table(TrackerSettings, asdict(preset.tracker) | changes)
    preset = replace(
        preset,
        tracker=tracker,
        transport=read_value(TransportMode, transport or preset.transport.value, "transport"),
        output=(*preset.output, *added),
        input=replace(
            preset.input,
            channels=tuple(channels) or preset.input.channels,
            offset_ms=preset.input.offset_ms if offset_ms is None else offset_ms,
        ),
    )
    return preset, SetList(preset, {key: getattr(tracker, key) for key in changes})
