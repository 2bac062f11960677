"""`msxbench explore`: play by itself in search of crashes and broken invariants."""

import argparse
import math
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from tqdm import tqdm

from msxbench.analysis.checks.registry import usual_mend
from msxbench.analysis.explore import Discovery, Game, Search
from msxbench.cli import options
from msxbench.cli.outputs import check_outputs, show
from msxbench.errors import counted
from msxbench.files import unused_path

_KEYS_SHOWN = 12
_BAR = "{percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s{postfix}"


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0")


def _processes(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of processes")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It stops at the first crash, or the first other finding that needs a key, and exits with "
        "1 if it has found anything. With --replay it starts from the replay's end."
    )
    options.add_machine_arguments(parser)
    add = parser.add_argument
    add(
        "--seconds", type=_seconds, default=30, metavar="N", help="how long to search (default: 30)"
    )
    add(
        "-o",
        "--output",
        type=Path,
        metavar="REPLAY",
        help="where to save the keys that lead to the finding (default: a new file here)",
    )
    add(
        "--invariants",
        type=Path,
        metavar="FILE.py",
        help="functions of the machine that must be true after every frame, such as "
        "\"def few_lives(m): return m.memory['lives'] <= 3\"",
    )
    options.add_ignore_argument(parser)
    add("--keep-going", action="store_true", help="use all the time; save every finding's keys")
    add("--jobs", type=_processes, metavar="N", help="processes (default: one for each core)")
    options.add_seed_argument(parser)


def main(args: argparse.Namespace) -> int:
    machine = options.open_machine(args)
    inputs = [*machine.program.files, args.replay, args.invariants, args.bios]
    check_outputs({"-o": str(args.output) if args.output else None}, inputs)
    ignored = frozenset(args.ignore)
    sram = machine.replay.sram if machine.replay is not None else None
    game = Game(machine.setup, {"sram": sram}, args.invariants, ignored)
    search = Search(game, machine.replay, args.jobs, args.seed)
    started, found = time.monotonic(), 0
    saved: Path | None = None
    tqdm.monitor_interval = 0  # its thread would keep the workers from being forks
    bar = tqdm(total=args.seconds, bar_format=_BAR, disable=None, leave=False, file=sys.stderr)

    def progress(seconds: float) -> None:
        bar.set_postfix_str(_extent(search), refresh=False)
        bar.update(seconds - bar.n)

    try:
        with bar, closing(search.run(args.seconds, progress)) as discoveries:
            for discovery in discoveries:
                found += 1
                path = _place_for(discovery, args, saved)
                if path:
                    discovery.replay.write(path)
                    saved = path
                with bar.external_write_mode():
                    show(_describe(discovery, path))
                if (discovery.is_fatal or discovery.replay.changes) and not args.keep_going:
                    break
    except KeyboardInterrupt:
        search.was_interrupted = True
    verdict = counted(found, "finding") if found else "found nothing"
    ending = ", until Ctrl-C" if search.was_interrupted else ""
    show(f"{verdict} in {time.monotonic() - started:.1f} s{ending}: {_extent(search)}")
    if search.was_interrupted:
        raise KeyboardInterrupt
    return 1 if found else 0


def _extent(search: Search) -> str:
    return f"{search.frames:,} frames played, {search.instructions:,} instructions reached"


def _place_for(discovery: Discovery, args: argparse.Namespace, last: Path | None) -> Path | None:
    """Where its replay goes, after the `last`. One without keys is worth no second file."""
    if last and not discovery.is_fatal and not discovery.replay.changes:
        return None
    if not args.output:
        return unused_path(Path(f"{discovery.diagnostic.name or 'crash'}.replay"))
    return unused_path(args.output) if last and args.keep_going else Path(args.output)


def _describe(discovery: Discovery, path: Path | None) -> str:
    replay = discovery.replay
    presses = ["+".join(sorted(keys)) for keys in replay.changes.values() if keys]
    keys = f"the keys {', '.join(presses[:_KEYS_SHOWN])}" if presses else "no keys"
    if len(presses) > _KEYS_SHOWN:
        keys += f" and {len(presses) - _KEYS_SHOWN} more"
    how = f"after {replay.length} frames, with {keys}"
    if path:
        how += f"; see it with --replay {path}"
        if discovery.slot:
            how += f" --slot {discovery.slot}"
    mend = usual_mend(discovery.diagnostic.name)
    advice = f"  to mend it: {mend}\n" if mend else ""
    return f"{discovery.diagnostic}\n  {how}\n{advice}"
