"""The pieces that a study runs on, from a folder or synthesised, and where its results go."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import soundfile

from rtcue.errors import RtcueError
from rtcue.evaluation.folder_map import Done, FolderMap, Result
from rtcue.files.clips import Clip, find_clips
from rtcue.files.writing import whole_file, write_csv, write_text
from rtcue.synth import synthesise

SYNTHESISED = (
    "No folder was given, so this ran on synthesised music. "
    "It shows the method, and says little about real music."
)
_PATTERNS = ("backbeat", "house", "funk", "waltz")
# Whether bass and chords play, and the RMS of the added noise.
_STYLES = {"drums": (False, 1e-4), "band": (True, 1e-4), "noisy band": (True, 0.1)}
_SYNTHESISED_S = 20


@dataclass(frozen=True)
class Corpus:
    """What a run reads and where it writes."""

    clips: list[Clip]
    folder: Path | None
    out: Path
    seed: int

    @property
    def cache(self) -> Path:
        return self.out / "cache"

    @property
    def inputs(self) -> list[Path]:
        return [path for clip in self.clips for path in (clip.audio, *clip.annotations)]

    @property
    def origin(self) -> str:
        return f"The music is from {self.folder}." if self.folder else SYNTHESISED

    def run(
        self,
        folder_map: FolderMap,
        job: Callable[..., Result],
        label: str,
        prepare: Callable[[], object],
    ) -> Done[Clip, Result]:
        """Do `job(clip, seed, cache)` for every piece. At least one result comes back."""
        each = partial(job, seed=self.seed, cache=self.cache)
        done = folder_map.run(each, self.clips, label, prepare)
        if not done.results:
            raise RtcueError(f"{self.folder}: no usable piece; each needs audio and its beat times")
        return done

    def write_csv(self, name: str, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
        write_csv(self.out / name, header, (map(_rounded, row) for row in rows), self.inputs)


def _rounded(cell: object) -> object:
    """Six significant digits, and an empty cell for NaN."""
    if not isinstance(cell, float):
        return cell
    return "" if np.isnan(cell) else float(f"{cell:.6g}")


def open_corpus(
    folder: Path | None, out: Path, annotations: Path | None = None, seed: int = 0, pieces: int = 0
) -> Corpus:
    """Find the pieces, or a seeded choice of that many, and make sure that `out` can be written."""
    if annotations and not folder:
        raise RtcueError("--annotations needs the FOLDER of audio that they belong to")
    clips = find_clips(folder, annotations) if folder else []
    cache = out.absolute() / "cache"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        for place in (out, cache):
            TemporaryFile(dir=place).close()
    except OSError as error:
        raise RtcueError(f"{out}: cannot be the output folder ({error.strerror})") from None
    # The folder is hidden, so that a later run on a folder around `out` does not take it for music.
    clips = clips or _synthesise(cache / ".synthesised")
    if pieces:
        chosen = np.random.default_rng(seed).permutation(len(clips))[:pieces]
        clips = [clips[index] for index in sorted(chosen)]
    return Corpus(clips, folder, out.absolute(), seed)


def plain_name(category: str) -> str:
    """`Hip-Hop` and `hiphop` are the same kind of music."""
    return re.sub(r"[\W_]", "", category.casefold())


def _synthesise(folder: Path) -> list[Clip]:
    rng = np.random.default_rng(0)
    for style, (band, noise_rms) in _STYLES.items():
        for pattern in _PATTERNS:
            bpm, seed = rng.uniform(85, 150), int(rng.integers(2**31))
            music = synthesise(
                bpm, _SYNTHESISED_S, pattern=pattern, bass=band, chords=band, seed=seed
            )
            samples = music.samples + rng.normal(0, noise_rms, len(music.samples))
            with whole_file(folder / style / f"{pattern}.wav") as draft:
                soundfile.write(draft, samples.clip(-1, 1), music.rate_hz)
            lines = "".join(f"{beat_s:.4f}\n" for beat_s in music.beats_s)
            write_text(folder / style / f"{pattern}.beats", lines)
    return find_clips(folder)
