"""The command line: one module a command.

A command's module has a function `command`, whose docstring is its help, and a string `EXAMPLE`
with one command line a row. It imports anything heavy inside that function, so that `--help`
stays quick.
"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import typer

from rtcue.cli.commands import COMMANDS, GROUPS
from rtcue.cli.process import safe_streams, signals_as_interrupts
from rtcue.errors import RtcueError
from rtcue.text import printable


def _group(summary: str, examples: Sequence[str]) -> typer.Typer:
    group = typer.Typer(
        help=summary,
        epilog=_epilog(examples),
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @group.callback(invoke_without_command=True)
    def help_if_bare(context: typer.Context) -> None:
        if context.invoked_subcommand is None:
            print(context.get_help())

    return group


def _epilog(examples: Sequence[str]) -> str:
    # "\b" keeps the paragraph from being rewrapped.
    return "\b\nExample:\n" + "\n".join(f"  {line.strip()}" for line in examples)


def application(arguments: Sequence[str]) -> typer.Typer:
    """The application, with only the command that was asked for when that is plain."""
    wanted = [name for name in COMMANDS if name.split()[0] in arguments[:1]] or COMMANDS
    modules = {name: import_module(f"rtcue.cli.{name.replace(' ', '_')}") for name in wanted}
    examples = {name: module.EXAMPLE.strip().splitlines() for name, module in modules.items()}
    groups = {"": _group("A live beat tracker: sound in, MIDI clock and OSC out.", ["rtcue demo"])}
    for name, module in modules.items():
        group, _, word = name.rpartition(" ")
        if group not in groups:
            groups[group] = _group(GROUPS[group], examples[name][:1])
            groups[""].add_typer(groups[group], name=group)
        groups[group].command(word, epilog=_epilog(examples[name]))(module.command)
    return groups[""]


def _invoke(arguments: Sequence[str]) -> int:
    if list(arguments) == ["--version"]:
        from rtcue.version import VERSION

        print(f"rtcue {VERSION}")
        return 0
    return application(arguments)(arguments, prog_name="rtcue", standalone_mode=False) or 0


def _run(arguments: Sequence[str]) -> int:
    try:
        status = _invoke(arguments)
        sys.stdout.flush()
        return status
    except typer.TyperException as error:
        cause, status = error.format_message(), error.exit_code
    except RtcueError as error:
        cause, status = str(error), 1
    except BrokenPipeError:
        # The reader has all that it wants, as `head` does.
        return 1
    except OSError as error:
        cause, status = f"{error.filename}: {error.strerror}" if error.filename else str(error), 1
    except (typer.Abort, KeyboardInterrupt):
        return 130
    with suppress(OSError):
        print("rtcue:", printable(" ".join(cause.splitlines())), file=sys.stderr)
    return status


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit with its status. A fault that the user can mend is one line."""
    with safe_streams(), signals_as_interrupts() as received:
        status = _run(sys.argv[1:] if arguments is None else arguments)
    sys.exit(128 + received[0] if received else status)
