"""What `trace` and `profile` share: which keys are pressed, and where to begin."""

import argparse
import re

from msxbench.analysis.autoplay import autoplay, start_keys
from msxbench.cli.options import add_seed_argument, keys_text
from msxbench.errors import RunError
from msxbench.machine import Machine

SEARCH_FRAMES = 3600
_ADDRESS = re.compile(r"(?i)(?:0x|\$|#|&h)([0-9a-f]+)|([0-9][0-9a-f]*)h")


def add_arguments(parser: argparse.ArgumentParser, default_keys: str) -> None:
    parser.add_argument(
        "--keys",
        choices=("none", "start", "random"),
        help="with no replay: press nothing, tap Space to get past the title, or do that and "
        f"then play at random (default: {default_keys})",
    )
    add_seed_argument(parser)
    parser.add_argument(
        "--from",
        dest="start",
        metavar="WHERE",
        help="begin at a symbol, an address such as 4010h, or a frame number; 0 is power-on "
        "(default: the program's first instruction)",
    )


def begin(machine: Machine, args: argparse.Namespace, keys: str, frames: int) -> tuple[int, str]:
    """Run to the start. Returns the frames to run from there, and the keys in words.

    `keys` and `frames` stand where no option is given.
    """
    if args.frames is not None:
        frames = args.frames
    latest_start = int(args.start) if args.start and args.start.isdecimal() else SEARCH_FRAMES
    words = keys_text(args)
    match "replay" if args.replay else args.keys or keys:
        case "random":
            machine.play(autoplay(machine, latest_start + frames, args.seed))
        case "start":
            machine.play(start_keys(machine))
            words = "taps of Space at the start"
        case "none":
            words = "no keys"
    _go_to(machine, args.start)
    if args.frames is None and args.replay and machine.replay is not None:
        frames = max(1, machine.replay.length - machine.frame)
    return frames, words


def _go_to(machine: Machine, start: str | None) -> None:
    if start is None:
        machine.system.require_entry()
        while not machine.system.started:  # another ROM may have code at that address
            machine.run_until(machine.system.setup.medium.init, SEARCH_FRAMES)
        entry = machine.system.loaders_entry
        if entry and entry.chip == "ram":
            machine.run_until(entry.address, SEARCH_FRAMES)
    elif start.isdecimal():
        machine.run_frames(int(start))
    else:
        number = None if start in machine.program.symbols else _ADDRESS.fullmatch(start)
        frames = max(SEARCH_FRAMES, machine.replay.length if machine.replay is not None else 0)
        try:
            machine.run_until(int(number[1] or number[2], 16) if number else start, frames)
        except RunError as error:
            first = error.diagnostics[0]
            hint = "if it takes keys to get there, give --keys random or --replay"
            raise RunError([first._replace(notes=(*first.notes, hint))]) from None
