"""`msxbench trace`."""

import argparse
import sys
from contextlib import nullcontext
from io import BytesIO
from typing import BinaryIO

from msxbench.analysis.trace.text import trace
from msxbench.cli import starting
from msxbench.cli.options import add_frames_argument, add_machine_arguments, open_machine
from msxbench.cli.outputs import check_outputs
from msxbench.errors import MsxbenchError
from msxbench.files import replacing
from msxbench.machine import Machine

FRAMES, SPRITE_FRAMES = 60, 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_machine_arguments(parser)
    add_frames_argument(
        parser,
        f"how many frames to trace (default: to the replay's end, or {FRAMES}; "
        f"for sprites, {SPRITE_FRAMES})",
    )
    add = parser.add_argument
    add("-o", dest="output", metavar="FILE", help="write the text to a file")
    add("--sprites", action="store_true", help="list each frame's sprites, not the instructions")
    add("--paths", metavar="FILE.png", help="draw the sprites' paths, and list no instructions")
    starting.add_arguments(parser, "start for sprites and --from SYMBOL, else none")
    parser.epilog = (
        "A line has the frame, the cycle since power-on, the address, the symbol, the instruction, "
        "the registers before it, and what it did to the VDP."
    )


def main(args: argparse.Namespace) -> int:
    machine = open_machine(args)
    outputs = {"-o": args.output, "--paths": args.paths}
    check_outputs(outputs, [*machine.program.files, args.replay, args.bios])
    is_sprites = args.sprites or args.paths is not None
    frames = SPRITE_FRAMES if is_sprites else FRAMES
    needs_keys = is_sprites or (args.start and not args.start.isdecimal())
    frames, _ = starting.begin(machine, args, "start" if needs_keys else "none", frames)
    failure = None
    file = replacing(args.output, durable=False) if args.output else nullcontext(sys.stdout.buffer)
    with file as stream:
        try:
            if is_sprites:
                table = stream if args.sprites or args.output else BytesIO()
                _follow_sprites(machine, frames, table, args.paths)
            else:
                trace(machine, frames, stream)
        except MsxbenchError as error:
            failure = error  # the trace of a crash is worth keeping
        stream.flush()
    if failure:
        raise failure
    return 0


def _follow_sprites(machine: Machine, frames: int, stream: BinaryIO, png: str | None) -> None:
    from msxbench.analysis.trace.sprite_paths import HEADING, SpritePaths, table_lines
    from msxbench.render.png import write_png

    paths = SpritePaths(machine) if png else None
    stream.write(HEADING.encode())
    for _ in range(frames):
        machine.run_frames(1)
        stream.write(table_lines(machine.frame - 1, machine.sprites).encode())
        if paths:
            paths.add()
    if paths and png:
        write_png(png, paths.picture())
