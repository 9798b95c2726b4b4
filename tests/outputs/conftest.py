from functools import partial
from types import SimpleNamespace

import pytest
from pythonosc.osc_message import OscMessage

from rtcue.config.rig import OutputSettings
from rtcue.live.dry_run import DryRun, SimulatedOutput
from rtcue.outputs import make_output

RATE_HZ = 16000


@pytest.fixture
def show():
    """A dry run with one more output, whose messages `osc` and `sent` give."""

    def make(table, preset="default", **options):
        run = DryRun(RATE_HZ, preset, **options)
        output = SimulatedOutput(partial(make_output, OutputSettings.read(table)))
        run.outputs.append(output)

        def osc(address):
            messages = [(time_s, OscMessage(data)) for time_s, data in output.sent]
            return [(time_s, *each.params) for time_s, each in messages if each.address == address]

        def play(samples, from_s=0, until_s=1e6):
            run.process(samples[round(from_s * RATE_HZ) : round(until_s * RATE_HZ)])

        return SimpleNamespace(run=run, sent=output.sent, osc=osc, play=play, control=run.control)

    return make
