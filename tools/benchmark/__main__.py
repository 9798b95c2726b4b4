"""Time each interface beside its peer, and print the ratios. Needs the `bench` extra."""

import argparse
import os
import platform

from tools.benchmark import allocations, commands, in_process, similar

ROWS = {
    "hop": in_process.hop,
    "dry-run": in_process.dry_run,
    "map": in_process.map_beats,
    "rates": in_process.rates,
    "blocks": in_process.blocks,
    "slowest": in_process.slowest,
    "allocations": allocations.allocations,
    "features": in_process.features,
    "help": commands.help_,
    "replay": commands.replay,
    "start": commands.start,
    "first-start": commands.first_start,
    "evaluate": commands.evaluate,
    "study-cues": commands.study_cues,
    "study-tracking": commands.study_tracking,
    "similar": commands.similar,
    "similar-index": similar.index,
    "similar-search": similar.search,
}


def main() -> None:
    rows = "\n".join(f"  {name:<16}{measure.__doc__}" for name, measure in ROWS.items())
    parser = argparse.ArgumentParser(
        "python -m tools.benchmark",
        description=__doc__,
        epilog=f"rows:\n{rows}\n\nExample:\n  python -m tools.benchmark hop rates blocks",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="which to time; all by default")
    chosen = parser.parse_args().rows or list(ROWS)
    for name in set(chosen) - ROWS.keys():
        parser.error(f"no row {name!r}; choose from {', '.join(ROWS)}")
    # An installed package has its bytecode, so the timed commands may keep theirs.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in chosen:
        try:
            for row in ROWS[name]():
                print(row, flush=True)
        except ModuleNotFoundError as error:
            raise SystemExit(f'{error}: pip install -e ".[bench]"') from None


if __name__ == "__main__":
    main()
