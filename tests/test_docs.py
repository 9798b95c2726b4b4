"""The examples in the README, in docs/ and in each command's help."""

import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest
import typer

import rtcue
from rtcue.cli import COMMANDS, application
from rtcue.config.preset import load_preset
from rtcue.config.rig import OutputSettings

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", *(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))]
# These would open the machine's devices and ports. The rig's tests run them.
ONLY_PARSED = ("live", "demo", "calibrate", "doctor", "devices")
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))^```$", re.M)


def blocks(page):
    """(whether it is marked as not run, its language, its text)"""
    return BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))


def command_lines(text):
    for line in text.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        end = next((i for i, word in enumerate(words) if word in ("|", "&", "&&")), len(words))
        if words:
            yield [words[0].removeprefix(".venv/bin/"), *words[1:end]]


def split_redirection(words):
    return (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)


def parse(arguments):
    """Check a command line against the real options, without running it."""
    command = typer.main.get_command(application(arguments))
    while arguments and arguments[0] in getattr(command, "commands", ()):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    if not {"--help", "--version"} & set(arguments):
        command.make_context("rtcue", list(arguments))


def check_tool(module, arguments):
    path = ROOT.joinpath(*module.split("."))
    source = (path / "__main__.py" if path.is_dir() else path.with_suffix(".py")).read_text()
    flags = {word.split("=")[0] for word in arguments if word.startswith("--")} - {"--help"}
    assert not [flag for flag in flags if f'"{flag}"' not in source]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example(run_rtcue, name):
    status, out, _ = run_rtcue(*name.split(), "--help")
    examples = list(command_lines(out.partition("Example:")[2]))
    assert status == 0
    assert ["rtcue", *name.split()] in [words[: len(name.split()) + 1] for words in examples]
    for words in examples:
        parse(split_redirection(words)[0][1:])


@pytest.mark.parametrize("page", sorted(PAGES))
def test_a_page_names_real_files_commands_and_flags(page):
    prose = BLOCK.sub("", (ROOT / page).read_text(encoding="utf-8"))
    for link in re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose):
        assert ((ROOT / page).parent / link).exists(), link
    for _, language, text in blocks(page):
        if language == "python":
            compile(text, page, "exec")
        for words in command_lines(text) if language == "sh" else ():
            if words[0] == "rtcue":
                parse(split_redirection(words)[0][1:])
            elif words[:2] == ["python", "-m"] and words[2].startswith("tools."):
                check_tool(words[2], words[3:])


@pytest.fixture(scope="module")
def samples(tmp_path_factory, save_clip):
    """What an example may take for granted."""
    folder = tmp_path_factory.mktemp("examples")
    save_clip(folder / "song.wav", 120, 12, 44100, bass=True)
    for index in range(9):
        category = ("blues", "disco", "rock")[index % 3]
        path = folder / f"music/{category}/{index}.wav"
        save_clip(path, 100 + 5 * index, 12, 22050, bass=True, chords=index % 3 > 0, seed=index)
    (folder / "gig.toml").write_text('format = 1\nextends = "drummer"\n')
    return folder


@pytest.fixture
def run_lines(run_rtcue, samples, tmp_path, monkeypatch, request):
    """Run the `rtcue` lines of a text, in a copy of the samples."""
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "work"))
    for variable in ("RTCUE_CONFIG_DIR", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))

    def run(text):
        for words in command_lines(text):
            if words[0] != "rtcue" or words[1] in ONLY_PARSED:
                continue
            words, target = split_redirection(["music" if "corpus" in w else w for w in words])
            if "--scheduler" in words:
                words[words.index("--scheduler") + 1] = request.getfixturevalue("dask_address")
            status, out, err = run_rtcue(*words[1:])
            assert status == 0, (words, err)
            if target:
                Path(target).write_text(out, encoding="utf-8")

    return run


@pytest.fixture
def live_on_a_file(monkeypatch):
    """`rtcue.Live` hears song.wav, whatever it is told, and sends nothing."""
    from rtcue.live import runner

    class Live(runner.Live):
        def __init__(self, *_, outputs=(), **options):
            for table in outputs:
                OutputSettings.read(table)
            super().__init__(**options | {"source": "song.wav", "channels": ()})

    monkeypatch.setattr(runner, "Live", Live)
    assert rtcue.Live is Live


@pytest.mark.rig
@pytest.mark.parametrize("name", [name for name in COMMANDS if name not in ONLY_PARSED])
def test_the_examples_in_the_help_run(run_lines, name):
    run_lines(import_module(f"rtcue.cli.{name.replace(' ', '_')}").EXAMPLE)


@pytest.mark.rig
@pytest.mark.usefixtures("live_on_a_file")
@pytest.mark.parametrize("page", sorted(PAGES))
def test_the_examples_of_a_page_run(run_lines, page):
    names = {"__name__": "__main__"}
    for language, text in [block[1:] for block in blocks(page) if not block[0]]:
        if language == "sh":
            run_lines(text)
        elif language == "python":
            exec(compile(text, page, "exec"), names)
        elif language == "toml":
            Path("example.toml").write_text(text, encoding="utf-8")
            load_preset("example.toml")
