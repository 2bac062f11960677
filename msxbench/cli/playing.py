"""What `run` and `debug` share: opening a machine with its saved data, and a session on it."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msxbench import saves
from msxbench.cli.options import file_name, machine_options, open_machine, take_settings
from msxbench.cli.sources import is_at_terminal, load_target
from msxbench.errors import MsxbenchError, UsageError
from msxbench.machine import Machine
from msxbench.project import targets as project
from msxbench.project.project_file import FILE_NAME
from msxbench.replay import Replay
from msxbench.runtime.stored.carried import is_bundled

if TYPE_CHECKING:
    from msxbench.debugger import Session


def add_saved_arguments(parser: argparse.ArgumentParser, sram_default: str) -> None:
    parser.epilog = "In the window, F12 lists the keys. A source is reloaded when it is saved."
    add = partial(parser.add_argument, type=file_name, metavar="FILE")
    add("--state", help="start from a save state; it needs no TARGET")
    add("--sram", help=f"keep the cartridge's SRAM in this file (default: {sram_default})")


def _find_target_of_state(args: argparse.Namespace) -> None:
    """With a state and no TARGET, run the project here if it is the state's, or else its own."""
    if args.target is not None or not args.state:
        return
    snapshot = saves.read_state(args.state).snapshot
    program = snapshot.program
    if program is None:
        return
    if Path(FILE_NAME).is_file() and project.find_project(None).name == program.name:
        return
    args.target = program.files[0].parent if is_bundled(program) else program
    if args.target is program:
        take_settings(args, snapshot.identity)


def open_saved(
    args: argparse.Namespace, machine: Machine, keeps_sram: bool
) -> tuple[saves.SramFile | None, Replay | None]:
    """Give a new machine its SRAM and state. Returns the SRAM's file, and the keys so far."""
    sram = None
    if args.sram and machine.sram is None:
        raise UsageError(f"{machine.program.name} has no SRAM: its mapper is {machine.mapper}")
    if args.sram and machine.replay and machine.replay.sram:
        raise UsageError(f"{args.replay} holds the SRAM that it starts from; leave out --sram")
    if args.sram or (keeps_sram and machine.sram is not None and not machine.replay):
        path = Path(args.sram) if args.sram else saves.own_file(machine.program, ".sram")
        sram = saves.SramFile(path, machine)
    keys = saves.load_state(machine, args.state).keys if args.state else Replay(sram=machine.sram)
    if machine.snapshot().program:
        print(
            f"msxbench: {args.state or args.replay} is of another build of {machine.program.name}, "
            "which runs until a reset or a reload",
            file=sys.stderr,
        )
    return sram, keys


def open_session(args: argparse.Namespace, machine: Machine, keys: Replay | None) -> "Session":
    """A session that reloads the target. `keys` led to where the machine is; its replay goes on."""
    from msxbench.debugger import Session

    replay = machine.replay
    options = machine_options(args, replay)
    options.pop("sram", None)  # the session gives a new machine the SRAM that its keys began with
    if replay and keys and replay.length > machine.frame:
        keys.continue_with(replay, machine.frame, replay.length)
    elif replay and not keys:
        raise UsageError(f"{args.state} does not hold the keys that led to it; use --headless")
    machine.play(keys)
    return Session(machine, lambda: Machine(load_target(args), **options))


def open_when_mended(args: argparse.Namespace) -> Machine:
    """Someone who wants a window can mend the source meanwhile. A script must get its failure."""
    _find_target_of_state(args)
    is_unattended = getattr(args, "headless", False) or getattr(args, "frames", None) is not None
    if not is_unattended and is_at_terminal() and has_display():
        from msxbench.debugger.reloading import build_when_mended

        machine = build_when_mended(lambda: open_machine(args), _report)
    else:
        machine = open_machine(args)
    machine.system.require_entry()
    return machine


def has_display() -> bool:
    from msxbench.viewer import display  # a headless run needs no pygame

    return display.has_display()


def _report(error: MsxbenchError) -> None:
    print(error, file=sys.stderr)
    print("msxbench: it starts once that is mended and saved; Ctrl-C gives up", file=sys.stderr)
