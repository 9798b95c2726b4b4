"""Finding the audio files in a folder, and the annotation that belongs to each."""

import os
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from rtcue.errors import RtcueError
from rtcue.files.annotations import ANNOTATION_SUFFIXES, Annotation, read_annotation
from rtcue.files.audio import AUDIO_SUFFIXES
from rtcue.text import printable

# What an annotation's folders must share with its audio's, best match first.
_PLACES: tuple[Callable[[list[str]], list[str]], ...] = (
    lambda folders: folders,
    lambda folders: folders[:-1],  # rock/audio and rock/beats
    lambda folders: folders[-1:],  # audio/rock and beats/rock
    lambda folders: folders[:1],  # rock and rock/beats
    lambda folders: [],
)
# song.wav.txt, song.beats.txt and song_beats.csv belong to song.wav.
_DECORATION = re.compile(rf"({'|'.join(map(re.escape, AUDIO_SUFFIXES))})?([-._ ]beats?)?$")


@dataclass(frozen=True)
class Clip:
    """An audio file in a folder."""

    audio: Path
    name: str
    """Its path within the folder, without the suffix: `blues/blues_00055`."""
    category: str
    """The subfolder that it lies in; the folder's own name for a file at the top."""
    annotations: tuple[Path, ...] = ()
    """The annotation files that match it best. Exactly one is usable."""
    rival: Path | None = None
    """An audio file of the same name, to which they could belong as well."""

    def read_annotation(self) -> Annotation:
        if not self.annotations:
            kinds = ", ".join(ANNOTATION_SUFFIXES)
            raise RtcueError(f"{self.audio}: no annotation of the same name ({kinds})")
        if len(self.annotations) > 1:
            rivals = " and ".join(map(str, self.annotations))
            raise RtcueError(f"{self.audio}: {rivals} match it equally well; keep one")
        if self.rival:
            raise RtcueError(
                f"{self.audio}: {self.annotations[0]} could belong to {self.rival} as well; "
                "give the annotations the same subfolders as the audio"
            )
        return read_annotation(self.annotations[0])

    def __str__(self) -> str:
        return str(self.audio)


def _walk(folder: Path) -> list[Path]:
    """Every file below a folder, in order.

    Links are followed and hidden files are left out. A subfolder that cannot be read is named on
    stderr and passed over.
    """
    if not folder.is_dir():
        raise RtcueError(f"{folder}: {'not a folder' if folder.exists() else 'no such folder'}")

    def skip(error: OSError) -> None:
        cause = f"{error.filename}: {error.strerror}"
        if Path(error.filename) == folder:
            raise RtcueError(cause)
        print(f"skipped {printable(cause)}", file=sys.stderr)

    files, seen = [], set()
    for parent, subfolders, names in os.walk(folder, onerror=skip, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files)


def find_audio(folder: Path | str) -> list[Path]:
    """The audio files at any depth, sorted; at least one. Paths are absolute, for any worker."""
    return _audio_among(_walk(Path(folder).absolute()), folder)


def _audio_among(files: list[Path], folder: Path | str) -> list[Path]:
    if not (found := [path for path in files if path.suffix.lower() in AUDIO_SUFFIXES]):
        raise RtcueError(f"{folder}: holds no WAV, FLAC, MP3, M4A or other audio file")
    return found


def _annotations_among(files: Iterable[Path]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in ANNOTATION_SUFFIXES]


def find_clips(folder: Path | str, annotations: Path | str | None = None) -> list[Clip]:
    """Every audio file, annotated or not, sorted.

    Annotations are looked for by name in `annotations`, or else anywhere in the folder itself.
    """
    folder = Path(folder).absolute()
    label_folder = Path(annotations or folder).absolute()
    files = _walk(folder)
    labels = _annotations_among(files if label_folder == folder else _walk(label_folder))
    audios = _audio_among(files, folder)
    matches = _match(audios, folder, labels, label_folder)
    stems = Counter(audio.with_suffix("") for audio in audios)
    clips = []
    for audio in audios:
        within = audio.relative_to(folder)
        category = within.parts[0] if len(within.parts) > 1 else folder.resolve().name
        name = within if stems[audio.with_suffix("")] > 1 else within.with_suffix("")
        clips.append(Clip(audio, name.as_posix(), category, *matches.get(audio, ())))
    return clips


def is_annotation_of(path: Path, audio: Path) -> bool:
    """Whether a job on a folder that holds both could take this file for the audio's annotation."""
    path, audio = Path(os.path.abspath(path)), Path(os.path.abspath(audio))  # noqa: PTH100
    root = next((folder for folder in path.parents[:3] if folder in audio.parents[:3]), None)
    if not root or not _match([audio], root, _annotations_among([path]), root):
        return False
    # One that lies elsewhere is read only if there is none beside the audio.
    beside = _annotations_among(audio.parent.glob("*"))
    return path.parent == audio.parent or not _match([audio], root, beside, root)


def _plain(name: str) -> str:
    """A name in one form and case, since macOS may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


def _match(
    audios: list[Path], folder: Path, labels: list[Path], label_folder: Path
) -> dict[Path, tuple[tuple[Path, ...], Path | None]]:
    """Each audio file's annotations, and another audio file with as good a claim to them."""
    matches: dict[Path, tuple[tuple[Path, ...], Path | None]] = {}
    for decorated, place in product((False, True), _PLACES):
        groups: dict[object, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for side, (paths, root) in enumerate([(audios, folder), (labels, label_folder)]):
            for path in paths:
                *folders, stem = map(_plain, (*path.parts[len(root.parts) : -1], path.stem))
                stem = _DECORATION.sub("", stem) if decorated and side else stem
                groups[stem, *place(folders)][side].append(path)
        taken = set()
        for claimants, found in groups.values():
            best = tuple([path for path in found if path.suffix.lower() == ".beats"] or found)
            for audio in claimants if found else ():
                rival = next((other for other in claimants if other.parent != audio.parent), None)
                matches[audio] = (best, rival)
                taken.update(found)
        audios = [audio for audio in audios if audio not in matches]
        labels = [label for label in labels if label not in taken]
        if not audios or not labels:
            break
    return matches
