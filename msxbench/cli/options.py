"""The arguments of every command that runs a machine."""

import argparse
import sys
from collections.abc import Mapping
from typing import Any
from warnings import warn

from msxbench import saves
from msxbench.cli.sources import add_source_arguments, add_target_argument, load_target
from msxbench.errors import MachineWarning
from msxbench.files import digest
from msxbench.machine import Machine
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.memory import BANK_SIZE
from msxbench.msx.models import MODELS
from msxbench.replay import Replay
from msxbench.runtime.choosing.choices import SLOTS


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number")
    return int(text)


def add_frames_argument(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("--frames", type=whole_number, metavar="N", help=help)


def add_seed_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for other random keys")


def keys_text(args: argparse.Namespace) -> str:
    return f"the keys of {args.replay}" if args.replay else f"random keys (--seed {args.seed})"


def file_name(text: str) -> str:
    """An empty one, as from a variable that is not set, must not count as no option at all."""
    if not text:
        raise argparse.ArgumentTypeError("the name of the file is empty")
    return text


def add_machine_arguments(parser: argparse.ArgumentParser) -> None:
    files = "a ROM, disk image, DOS or BLOAD file, source file or folder"
    add_target_argument(parser, f"{files}, or shooter, breakout or turtle")
    add_machine_options(parser)


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    group = parser.add_argument_group("the machine (default: what the project or program needs)")
    add = group.add_argument
    add("--model", type=str.lower, choices=MODELS)
    add("--hz", type=int, choices=(50, 60), help="frames a second (default: 60)")
    add("--mapper", type=str.lower, choices=MAPPERS, metavar="NAME", help=", ".join(MAPPERS))
    add("--bios", type=file_name, metavar="PATH", help="another main ROM, or C-BIOS's folder")
    add("--slot", choices=SLOTS, metavar="N", help="the cartridge's: 1 (default), 2 or such as 2-1")
    add(
        "--args",
        dest="arguments",
        metavar="TEXT",
        help="the arguments of a DOS program, or the command that a disk is to start",
    )
    add("--replay", type=file_name, metavar="FILE", help="take the keys from a replay")


def add_ignore_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ignore",
        action="extend",
        type=lambda names: [name.strip().lower() for name in names.split(",")],
        default=[],
        metavar="NAME",
        help="switch off a check that 'msxbench check --help' lists; may be repeated, or a list "
        "with commas",
    )


def machine_options(args: argparse.Namespace, replay: Replay | None = None) -> dict[str, Any]:
    """The keywords for `Machine`. A replay's settings stand where no option is given."""
    options = {name: getattr(args, name) for name in ("model", "hz", "mapper", "bios", "slot")}
    options["arguments"] = args.arguments or None
    if replay is not None:
        for name in "model", "hz", "mapper", "arguments":
            options[name] = options[name] or getattr(replay, name)
        options["sram"] = replay.sram
    return options


def take_settings(args: argparse.Namespace, identity: Mapping[str, Any]) -> None:
    """Give the options that were left out the values of a state."""
    for name in "model", "hz", "mapper", "slot":
        setattr(args, name, getattr(args, name) or identity.get(name))


def open_machine(args: argparse.Namespace) -> Machine:
    """The machine that the arguments ask for, with the replay, if any, as its `replay`."""
    replay = Replay.read(args.replay) if args.replay else None
    program = load_target(args)
    if getattr(args, "state", None):
        # A state fits only the machine that it was saved on, so no guess may stand against it.
        identity = saves.read_state(args.state).snapshot.identity
        if identity.get("sha1") == digest(program.data):
            take_settings(args, identity)
    machine = Machine(program, **machine_options(args, replay))
    machine.play(replay)
    if not program.placed and len(machine.system.setup.medium.rom) % BANK_SIZE:
        message = f"{program.name} is no multiple of 8 KB: it is unpadded, or truncated"
        warn(message, MachineWarning, 1)
    is_other_rom = replay is not None and replay.sha1 not in (None, "", machine.identity["sha1"])
    if is_other_rom and not program.placed:  # a source is expected to change between runs
        print(f"msxbench: warning: {args.replay} was recorded with another ROM", file=sys.stderr)
    return machine
