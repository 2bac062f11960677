"""`msxbench run`: play a program in a window, or run it without one."""

import argparse
import re
import sys
from contextlib import nullcontext
from pathlib import Path

from msxbench import saves
from msxbench.cli import playing
from msxbench.cli.options import add_frames_argument, add_machine_arguments
from msxbench.cli.outputs import check_outputs
from msxbench.errors import UsageError
from msxbench.machine import Machine
from msxbench.replay import MAX_FRAMES
from msxbench.viewer.capture import capturing, ctrl_c_as_request, run_unseen, screenshot_path

UNSEEN_SECONDS = 10
# They are for the MSX's screen, and must not reach the user's terminal.
_CONTROL_CODES = re.compile(r"\x1b(?:Y..|[xy].|.)?|[\x00-\x08\x0b-\x1f\x7f]", re.DOTALL)
_OUTPUTS = ("screenshot", "gif", "wav", "record", "save-state")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_machine_arguments(parser)
    parser.add_argument("words", nargs="*", metavar="ARGUMENT", help="the same as --args")
    parser.add_argument(
        "--headless", action="store_true", help="open no window, and run as fast as can be"
    )
    add_frames_argument(
        parser, f"stop after N frames (default: the replay's length; headless, {UNSEEN_SECONDS} s)"
    )
    playing.add_saved_arguments(parser, "in your data folder; headless or with a replay, nowhere")
    add = parser.add_argument_group("files to write").add_argument
    add("--screenshot", metavar="FILE.png", help="the last frame")
    add("--gif", metavar="FILE", help="an animation of the run")
    add("--wav", metavar="FILE", help="its sound")
    add("--record", metavar="FILE", help="its keys, as a replay")
    add(
        "--save-disk",
        metavar="PATH",
        help="drive A at the end, as an image; or into a folder, the files that were written",
    )
    add("--save-state", metavar="FILE", help="the machine's state at the end")


def main(args: argparse.Namespace) -> int:
    if args.words:
        args.arguments = " ".join(args.words)
    machine = playing.open_when_mended(args)
    seen = not args.headless and playing.has_display()
    if not (seen or args.headless):
        print("msxbench: there is no display, so it runs without a window", file=sys.stderr)
        if not args.screenshot:
            args.screenshot = str(screenshot_path(machine))
    outputs = {f"--{name}": getattr(args, name.replace("-", "_")) for name in _OUTPUTS}
    inputs = [*machine.program.files, args.replay, args.state, args.bios]
    check_outputs(outputs | {"--sram": args.sram}, inputs)
    if args.save_disk:
        _check_disk_output(args, machine, outputs)

    sram, keys = playing.open_saved(args, machine, keeps_sram=seen)
    if args.record and keys is None:
        raise UsageError(f"{args.state} does not hold the keys that led to it, as --record needs")
    first, last = machine.frame, _last_frame(args, machine, seen)
    if args.wav and last is not None:
        from msxbench.render.audio.wav import require_room

        require_room(args.wav, (last - first) // machine.hz)
    failed = False
    with (
        ctrl_c_as_request() as interrupted,
        sram or nullcontext(),  # written last, so that a failure costs no other file
        capturing(machine, args.gif, args.wav) as capture,
    ):
        if seen:
            from msxbench.viewer.player import Player
            from msxbench.viewer.window import GameWindow

            played = machine.replay.length if machine.replay else 0
            session, window = playing.open_session(args, machine, keys), GameWindow(machine)
            window.notify("F12 shows the keys")
            with Player(session, window, sram, capture, played, bool(args.record)) as player:
                player.play(last, interrupted)
            machine, keys, failed = session.machine, session.keys_so_far(), bool(player.failure)
        else:
            before = machine.sram
            try:
                run_unseen(machine, last or 0, capture, interrupted, to_exit=args.frames is None)
            finally:
                print(_CONTROL_CODES.sub("", machine.output), end="", flush=True)
            if keys is not None and (args.record or args.save_state):
                keys.continue_with(machine.replay, first, machine.frame)
            if sram:
                sram.note(before, machine.sram)
        if args.record and keys is not None:
            keys.identify(machine.identity)
            keys.write(args.record)
        if args.screenshot:
            machine.screenshot(args.screenshot)
        if args.save_state:
            saves.save_state(machine, args.save_state, keys)
        if args.save_disk:
            machine.disk.save(args.save_disk)
    written = ", ".join(path for path in (*outputs.values(), args.save_disk) if path)
    if written:
        print(f"msxbench: ran to frame {machine.frame}; wrote {written}", file=sys.stderr)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return 1 if failed else machine.exit_code or 0


def _check_disk_output(
    args: argparse.Namespace, machine: Machine, others: dict[str, str | None]
) -> None:
    """The disk's own image may be named, but no other input."""
    if machine.setup.medium.disk is None:
        raise UsageError(f"{machine.program.name} has no drive, which --save-disk needs")
    if not Path(args.save_disk).is_dir():
        files = [path for path in machine.program.files if path.suffix.lower() != ".dsk"]
        inputs = [*files, args.replay, args.state, args.bios, args.sram]
        check_outputs(others | {"--save-disk": args.save_disk}, inputs)


def _last_frame(args: argparse.Namespace, machine: Machine, seen: bool) -> int | None:
    if args.frames is not None:
        if args.record and machine.frame + args.frames > MAX_FRAMES:
            raise UsageError(f"a replay is at most {MAX_FRAMES:,} frames long")
        return int(machine.frame + args.frames)
    if machine.replay:
        return machine.replay.length
    return None if seen else machine.frame + UNSEEN_SECONDS * machine.hz
