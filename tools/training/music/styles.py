"""The styles of the generated band, as tables.

A pattern is one bar in equal steps: `X` loud, `x` plain, `o` soft, `?` there in some bars of a
song and not in others, `-` held, `.` silent; `|` joins two bars. Spaces separate alternatives, and
each section takes one. Bass patterns may also ask for the fifth (`5`), the octave (`8`) or a step
towards the next chord (`w`). Chord patterns may ask for the bass note alone (`b`, `5`) or the
next note of an arpeggio (`a`).
"""

from dataclasses import dataclass, replace

from tools.training.music import instruments as gm
from tools.training.music.kits import (
    BELL,
    CLAP,
    CLAVES,
    COWBELL,
    HAT,
    HIGH_CONGA,
    KICK,
    LOW_CONGA,
    OPEN_HAT,
    PEDAL,
    RIDE,
    SHAKER,
    SNARE,
    STICK,
    TAMBOURINE,
)

DrumLines = tuple[tuple[tuple[int, ...], str], ...]
"""For each limb: the drums that it may play, and its patterns."""


@dataclass(frozen=True)
class Style:
    weight: float
    bpm: tuple[float, float]
    drums: DrumLines
    bass: str
    chords: tuple[tuple[tuple[int, ...], str], ...]
    """For each chord instrument: its programs and its patterns."""
    basses: tuple[int, ...] = gm.BASSES
    leads: tuple[int, ...] = gm.LEADS
    beats_per_bar: int = 4
    steps_per_beat: int = 4
    """The finest division for fills and melodies."""
    swing: tuple[float, float] = (0.5, 0.5)
    swung_beats: float = 1.0
    machine_share: float = 0.2
    """How often it is sequenced, with exact timing."""
    drums_db: float = 0.0
    drumless_share: float = 0.04
    rubato_share: float = 0.0
    rap_share: float = 0.0
    power_chords: bool = False


BACKBEAT = "..X...X. ..X...X. ....X..?.?..X..?"
EIGHTHS = "XxXxXxXx xxxxxxxx XoXoXoXo"
SIXTEENTHS = "XoxoXoxoXoxoXoxo xxxxxxxxxxxxxxxx X.xxX.xxX.xxX.xx"
FOUR, OFFBEATS = "XXXX", ".x.x.x.x"
ROCK_KICKS = (
    "X...X... X...XX.? X..xX..? X?.?X?.? XX..XX.. X..x.x.. X.....x.X.?...?. X..?..?.?.x..?.."
)
FUNK_KICKS = "X..?..?.?.x..?.? X.?....x.?x..?.. X..x..x...?..?.. X.x...?...x?...? X......?X.?....."
FUNK_BASS = "X-.?..x?.?8-.?5? X--x..?.x-?..?w- X-.8.?x-..?5.?8? X-----.x.?x-.... X..x..x...5-w-w-"
ROCK_BASS = "XxxxXxxx X--xX--? X--xx-5w X-x-x-x- X------w X--x--x- X-.xx-.?"
STRUMS = (
    "X-Xx-xXx X-XxX-Xx X-x-X-xx XxXxXxXx X--x--x- X-X-X-X- x-X?-xX? X---X-xx-xx-X-xx "
    "X-xxX-xxX-xxX-xx X--x--x-x-?xX-x? b-Xx5-Xx xoXoxoXo"
)
PICKING = "baaaaaaa baaa5aaa baa5aaba b-aa5aaa baaaaaaa5aaaaaaa b-a-5a-ab-a-5a-? baaa---- b-aa-aa-"
COMPING = "X------- X---x--- X--x---- X-x-x-x- X--x--x- XxxxXxxx X--x-x-? b-x-5-x- X--?x--?"
STABS = "..x?.?X..?x..?X? X..x..x...?..... ....X..x....X... .?xo.?Xo.?xo.?Xo x-.?..x-.?..x-.."
CHARLESTON = "X-.x.... x..x-... .x...x.. ...x-..? x.x.x.x. x.X.x.X. .?.x-.?x X--..x--"
HATS = (HAT, HAT, HAT, RIDE, OPEN_HAT)

ROCK = Style(
    12,
    (80, 165),
    (((KICK,), ROCK_KICKS), ((SNARE,), BACKBEAT), (HATS, f"{EIGHTHS} {EIGHTHS} {FOUR}")),
    ROCK_BASS,
    (
        (gm.DRIVEN_GUITARS + gm.CLEAN_GUITARS, f"{STRUMS} {COMPING}"),
        (gm.KEYBOARDS, f"{COMPING} {PICKING}"),
    ),
)
METAL = Style(
    7,
    (90, 195),
    (
        ((KICK,), f"{ROCK_KICKS} XxXxXxXx xxxxxxxxxxxxxxxx X.xxX.xxX.xxX.xx"),
        ((SNARE,), BACKBEAT),
        ((OPEN_HAT, OPEN_HAT, RIDE, HAT, BELL), f"{EIGHTHS} {FOUR} {FOUR}"),
    ),
    "XxxxXxxx X.xxX.xxX.xxX.xx X--x--x- X-------",
    (
        (
            gm.DRIVEN_GUITARS,
            "X-bbX-bbX-bbX-bb XbbXbbXb X--X--X- XbbbbbX- Xb?bbbX-bb?bX-X- XxxX-xxx",
        ),
        (gm.DRIVEN_GUITARS, "X------- X--x---- XxxxXxxx aaaaaaaa"),
    ),
    leads=(gm.SINGER, gm.SINGER, 29, 30),
    drums_db=-3,
    power_chords=True,
)
HIP_HOP = Style(
    8,
    (76, 112),
    (
        ((KICK,), FUNK_KICKS),
        ((SNARE, SNARE, CLAP), BACKBEAT),
        ((HAT, HAT, SHAKER), f"{EIGHTHS} {SIXTEENTHS} x.x?x.x?x?x.x.x?"),
    ),
    FUNK_BASS,
    ((gm.KEYBOARDS + gm.SYNTHS + gm.PLUCKED, f"{STABS} {COMPING} a-?aa-?-a?a-a-?-"),),
    basses=gm.SYNTH_BASSES,
    swing=(0.46, 0.62),
    swung_beats=0.5,
    machine_share=0.9,
    drums_db=3,
    rap_share=0.85,
)
REGGAE = Style(
    1.5,
    (86, 104),
    (
        ((KICK,), ".X.X .X.X XXXX X...X..? X..?..x.X......."),
        ((STICK, STICK, SNARE), ".X.X ....X..?..?.X.?."),
        ((HAT,), f"oXoXoXoX {SIXTEENTHS} o?X?o?X?o?X?o?Xx"),
    ),
    "X-xx..5-x-..?.w- ..xxX-5-..x?x-.. X-.xx-5-X-...... X?x?5-.?x-?.8-5- X--x5-x-..??x-..",
    (
        (gm.CLEAN_GUITARS + gm.PIANOS, "..X...X...X...X. ..Xx..Xx..Xx..Xx ..X...Xx..X...X?"),
        ((16, 17, 18, 7, 0), ".oxo.oxo.oxo.oxo .x.x.x.x.x.x.x.x ..x...x...x...x."),
    ),
    swing=(0.48, 0.66),
    swung_beats=0.5,
)
HOUSE = Style(
    6,
    (115, 145),
    (
        ((KICK,), FOUR),
        ((CLAP, SNARE), f"{BACKBEAT} ...."),
        ((OPEN_HAT, HAT), OFFBEATS),
        ((HAT, SHAKER, STICK), f"{SIXTEENTHS} ???????????????? ...."),
    ),
    f".x.x.x.x .xxx.xxx.xxx.xxx ..x-..x-..x?..8? {FUNK_BASS}",
    ((gm.SYNTHS, f"{STABS} {OFFBEATS} aaaaaaaaaaaaaaaa x..x..x..x..x.x."),),
    basses=gm.SYNTH_BASSES,
    swing=(0.42, 0.58),
    swung_beats=0.5,
    machine_share=1,
    drums_db=3,
)
FUNK = Style(
    5,
    (85, 125),
    (
        ((KICK,), FUNK_KICKS),
        ((SNARE,), f"{BACKBEAT} ....X..o.o.oX..o .o..X..o.o..?.X. ....X..o.X.oX..o"),
        ((HAT,), f"{EIGHTHS} {SIXTEENTHS}"),
    ),
    FUNK_BASS,
    (((27, 28, 7), STABS), (gm.KEYBOARDS + gm.HORNS, f"{STABS} {COMPING}")),
    swing=(0.45, 0.6),
    swung_beats=0.5,
)
JAZZ = Style(
    7,
    (95, 220),
    (
        ((RIDE, RIDE, RIDE, HAT), "x.Xox.Xo x.X?x.Xo x?X?x?X?"),
        ((PEDAL,), ".x.x"),
        ((SNARE, STICK), "...o.... .o...o.. .......o ......x. ...."),
        ((KICK,), "oooo o... .... ...o...."),
    ),
    "X-w-5-w- X-5-8-w- X-w-w-w? X---5--?",
    (((*gm.PIANOS, 26, 26, 11, 4, 17), CHARLESTON),),
    basses=gm.UPRIGHT_BASSES,
    leads=(*gm.HORNS, 0, 0, 11, 26, gm.SINGER, gm.SINGER),
    steps_per_beat=2,
    swing=(0.58, 0.7),
    machine_share=0,
    drums_db=-8,
    drumless_share=0.15,
)
TWELVE_EIGHT = Style(
    3,
    (50, 85),
    (
        ((KICK,), "X....xX....? X.?...X.?..?"),
        ((SNARE,), ".X.X"),
        ((HAT, RIDE), "XooXooXooXoo xxxxxxxxxxxx"),
    ),
    "X----x5----w X--5--8--w-- X-xx-xX-xwww",
    (
        (gm.KEYBOARDS, "XxxXxxXxxXxx baaaaa5aaaaa X-----x-----"),
        (gm.CLEAN_GUITARS, "...X.....X.. baaaaabaaaaa b-xX-x5-xX-x"),
    ),
    steps_per_beat=3,
    machine_share=0,
    drums_db=-3,
    drumless_share=0.2,
)
COUNTRY = Style(
    3,
    (80, 130),
    (((KICK,), FOUR), ((SNARE, STICK), f"{OFFBEATS} ooXoooXoooXoooXo"), ((HAT,), EIGHTHS)),
    "X.5.X.5. X-5-X-5w",
    ((gm.ACOUSTIC_GUITARS, "bX5XbX5X b-Xx5-Xxb-Xx5-Xx"), ((105, 27, 0), f"{PICKING} {OFFBEATS}")),
    machine_share=0,
    drums_db=-6,
    drumless_share=0.3,
)
LATIN = Style(
    5,
    (95, 165),
    (
        ((KICK,), "X..xX..x X...X... ...x..x."),
        ((STICK, CLAVES, COWBELL), "x..x..x.|..x..x.. x..x..x.|..x.x... X.xxX.xx x..x..x."),
        ((HAT, SHAKER, RIDE), EIGHTHS),
        ((HIGH_CONGA, LOW_CONGA), "..x...xx .?x?.?xx ...."),
    ),
    "X--55--x X--5--8- X---5-x- X--x5-w-",
    (((24, 24, 0, 4), "b-xx5x-x X-x--x-x|-x-x-x-- x-ax-a-x|-a-x-a-x X--x--x-"),),
    leads=(*gm.HORNS, *[gm.SINGER] * 5, 73, 21),
    steps_per_beat=2,
    drums_db=-4,
    drumless_share=0.15,
)
WALTZ = Style(
    7,
    (80, 190),
    (((KICK,), "X.. X....?"), ((SNARE, STICK, PEDAL), ".xx ..x .x."), ((RIDE, HAT), "Xxx X.xox?")),
    "X-. X-- X----w X-5",
    ((gm.PIANOS + gm.ACOUSTIC_GUITARS + (21, 45, 48), "..x.x. b-x.x. b-XxX- baaaaa b-x-xx"),),
    leads=gm.LEADS + gm.ORCHESTRAL_LEADS,
    beats_per_bar=3,
    steps_per_beat=2,
    swing=(0.35, 0.66),
    machine_share=0.1,
    drums_db=-6,
    drumless_share=0.35,
    rubato_share=0.15,
)
GUITAR = Style(
    8,
    (70, 150),
    (),
    "",
    (((*gm.ACOUSTIC_GUITARS, 27), f"{STRUMS} {STRUMS} {PICKING}"),),
    leads=(gm.SINGER,),
    swing=(0.2, 0.64),
    machine_share=0,
    rubato_share=0.1,
)
PIANO = replace(
    GUITAR,
    weight=4,
    bpm=(60, 135),
    bass="X------- X---5--- X--x---- X-----5-",
    basses=(0,),
    chords=((gm.PIANOS, f"{COMPING} {PICKING}"),),
    leads=(0, 0, gm.SINGER),
    swing=(0.5, 0.5),
    rubato_share=0.5,
)
CLASSICAL = replace(
    PIANO,
    bass="X--- X-5- Xw5w X.x.5.w.",
    basses=(42, 43, 45, 48, 70),
    chords=(((*gm.STRINGS, 6, 45, 46, 71), f"X--- X-x- xxxxxxxx x.x.x.x. .xxx.xxx {PICKING}"),),
    leads=gm.ORCHESTRAL_LEADS,
    rubato_share=0.8,
)
SIX_EIGHT = replace(
    TWELVE_EIGHT,
    weight=4,
    bpm=(50, 125),
    beats_per_bar=2,
    drums=(
        ((KICK,), "X..... X....x X.?..? X.x..."),
        ((SNARE, STICK), "...X.. ...X.? .o.X.o"),
        ((HAT, RIDE, TAMBOURINE), "XooXoo xxxxxx X.xX.x XoxoxoXoxoxo"),
    ),
    bass="X----- X--5-- X----w X-x5-w",
    chords=(
        (gm.KEYBOARDS + gm.ACOUSTIC_GUITARS, "baaaaa bxx5xx X-xX-x X-xxxxX-xxxx X-----"),
        (gm.PLUCKED, "baaaaa ...X.. b-x5-x"),
    ),
    drumless_share=0.35,
    rubato_share=0.1,
)
IN_THREE = ((gm.PIANOS, "baaaaa bxx X-- b-aaaa"),)

STYLES = {
    "rock": ROCK,
    "pop": replace(
        ROCK,
        weight=6,
        bpm=(62, 125),
        drums=(
            ((KICK,), f"{ROCK_KICKS} {FUNK_KICKS}"),
            ((SNARE, STICK, CLAP), f"{BACKBEAT} ...x..x....x..x."),
            ((HAT, HAT, SHAKER, TAMBOURINE), f"{EIGHTHS} {SIXTEENTHS}"),
        ),
        chords=((gm.KEYBOARDS + gm.SYNTHS, COMPING), (gm.PLUCKED, f"{STRUMS} {PICKING}")),
        machine_share=0.6,
    ),
    "metal": METAL,
    "punk": replace(
        METAL, weight=3, bpm=(150, 205), drums=ROCK.drums, chords=((gm.DRIVEN_GUITARS, STRUMS),)
    ),
    "hip hop": HIP_HOP,
    "reggae": REGGAE,
    # Slower reggae is counted with the skank on 2 and 4 and the drop on 3, as the corpus has it.
    "one drop": replace(
        REGGAE,
        weight=5,
        bpm=(122, 170),
        drums=(
            ((KICK,), "..X. ..X. X.X. X......?|X..?.?.."),
            ((STICK, STICK, SNARE), "..X. ....X...|.?..X.?."),
            ((HAT,), "oXoX o?X?o?Xx xoXoxoXo"),
        ),
        bass="X-xx..5-|x-..?.w- ..xxX-5-|..x?x-.. X-.xx-5-|X-...... X?x?5-.?|x-?.8-5-",
        chords=(
            (gm.CLEAN_GUITARS + gm.PIANOS, "..X...X. ..Xx..Xx ..X...X?"),
            ((16, 17, 18, 7, 0), ".oxo.oxo .x.x.x.x ..x...x."),
        ),
        steps_per_beat=2,
        swung_beats=1.0,
    ),
    "ska": replace(REGGAE, weight=1, bpm=(100, 135), bass="X-5-8-w- Xx5xXx5w"),
    "house": HOUSE,
    "disco": replace(
        HOUSE,
        weight=4,
        bpm=(105, 135),
        bass=f"X8x8x8x8 X.88x.88x.88x.88 {FUNK_BASS}",
        basses=gm.BASSES,
        chords=FUNK.chords,
        machine_share=0.3,
        drums_db=0,
    ),
    "drum and bass": replace(
        HOUSE,
        weight=2.5,
        bpm=(160, 180),
        drums=(
            ((KICK,), "X....X.. X.?.......X?...."),
            ((SNARE,), f"{BACKBEAT} ....X..o.o..X..o"),
            ((HAT, RIDE, SHAKER), f"{EIGHTHS} {SIXTEENTHS}"),
        ),
        bass="X------- X----x-- X--x--w-",
        chords=((gm.SYNTHS, COMPING),),
    ),
    "funk": FUNK,
    "jazz": JAZZ,
    "shuffle": replace(
        ROCK,
        weight=5,
        bpm=(75, 160),
        drums=(
            ((KICK,), "X...X... X..xX..? XXXX"),
            ((SNARE,), "..X...X. .oXo.oXo"),
            ((HAT, RIDE), "XoXoXoXo x.Xox.Xo"),
        ),
        bass="XxXx5x5w X-w-5-w- X-5-8-5-",
        chords=(((*gm.CLEAN_GUITARS, 29), f"{EIGHTHS} {OFFBEATS}"), (gm.KEYBOARDS, CHARLESTON)),
        steps_per_beat=2,
        swing=(0.62, 0.69),
        machine_share=0,
        drums_db=-3,
        drumless_share=0.2,
    ),
    "twelve eight": TWELVE_EIGHT,
    "six eight": SIX_EIGHT,
    "two-beat": COUNTRY,
    "country": replace(
        COUNTRY,
        bpm=(105, 190),
        drums=(((KICK,), "X.X."), ((SNARE, STICK), ".X.X ooXoooXo"), ((HAT,), f"{EIGHTHS} xxxx")),
        bass="X-..5-.. X--.5-w- X---5---",
        chords=((gm.ACOUSTIC_GUITARS, "b-X-5-X- b-Xx5-Xx"), ((105, 27, 0), PICKING)),
        steps_per_beat=2,
        swing=(0.35, 0.67),
    ),
    "latin": LATIN,
    "waltz": WALTZ,
    "rock in three": replace(
        ROCK,
        weight=3,
        bpm=(85, 185),
        beats_per_bar=3,
        steps_per_beat=2,
        drums=(
            ((KICK,), "X..... X..x.. X....? X.?...|.....x"),
            ((SNARE,), "....X. ..X.X. ..X... ......|X....."),
            (HATS, "XxXxXx xxx XoXoXo"),
        ),
        bass="X----- XxxxxX X--x-w X-x-5-",
        chords=(
            (gm.DRIVEN_GUITARS + gm.CLEAN_GUITARS, "X-xxxx X--x-- XxXxXx baaaaa"),
            (gm.KEYBOARDS, "X----- X-x-x- baaaaa"),
        ),
    ),
    "jazz waltz": replace(
        JAZZ,
        weight=1.5,
        bpm=(120, 200),
        beats_per_bar=3,
        drums=WALTZ.drums,
        bass="X-- X5w",
        chords=((gm.PIANOS, "x--x-. .x-.x. X-----"),),
    ),
    "guitar": GUITAR,
    "guitar in three": replace(
        GUITAR,
        weight=2,
        bpm=(85, 170),
        beats_per_bar=3,
        steps_per_beat=2,
        chords=((gm.ACOUSTIC_GUITARS, "X-xxxx b-XxXx baaaaa bXX X-x-xx"),),
    ),
    "piano": PIANO,
    "piano in three": replace(
        PIANO, weight=2, bpm=(70, 165), beats_per_bar=3, bass="X-- X-5", chords=IN_THREE
    ),
    "classical": CLASSICAL,
    "classical in three": replace(
        CLASSICAL,
        weight=2,
        bpm=(70, 170),
        beats_per_bar=3,
        bass="X-- X.. X5w",
        chords=((gm.STRINGS, "X-- ..x.x. xxxxxx baaaaa"),),
    ),
}
