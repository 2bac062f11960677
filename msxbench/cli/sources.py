"""The options that say how a TARGET is assembled, for every command that takes one."""

import argparse
import re
import sys
from functools import partial
from typing import Any

from msxbench.assembler.dialects import NAMES
from msxbench.errors import UsageError
from msxbench.program import Program
from msxbench.project import targets as project
from msxbench.project.user import User, current_user


def is_at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


class TerminalUser(User):
    """Consents by --trust or by a yes. Neither covers commands that change while a program runs."""

    starts_programs = True

    def __init__(self, args: argparse.Namespace) -> None:
        self.command, self.has_started = args.command, False
        self._args = args
        self._is_quiet = getattr(args, "quiet", False)
        self._choice = ""

    def tell(self, text: str) -> None:
        if not self._is_quiet:
            super().tell(text)

    def tell_choice(self, text: str) -> None:
        if text == self._choice or self._is_quiet:
            return
        self._choice = text
        if self.command == "build":
            print(text, flush=True)
        else:
            self.tell(text)

    def consents(self, question: str) -> bool:
        if self.has_started or not hasattr(self._args, "trust"):
            return False
        if self._args.trust:
            self.tell(question)
            return True
        if not is_at_terminal():
            return False
        print(f"{question}\nRun these commands? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")


def add_target_argument(parser: argparse.ArgumentParser, kinds: str) -> None:
    help = f"{kinds} (default: the project in this folder)"
    parser.add_argument("target", nargs="?", metavar="TARGET", help=help)


def add_source_arguments(parser: argparse.ArgumentParser, runs_steps: bool = True) -> None:
    add = parser.add_argument_group("assembling a source").add_argument
    add(
        "--dialect",
        metavar="D",
        help=f"one of {', '.join(NAMES)} (default: told from the source); "
        "options of that assembler may follow, as in 'pasmo --nocase'",
    )
    many = partial(add, action="append", default=[])
    many("-I", dest="include", metavar="DIR", help="look for included files here too")
    many("-D", dest="defines", metavar="NAME=VALUE", help="define a name (as 1 with no value)")
    if runs_steps:
        add(
            "--trust",
            action="store_true",
            help="let the [[steps]] of the project file run, now and until their commands change",
        )


def source_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `assemble`."""
    defines = {name: value for name, _, value in (text.partition("=") for text in args.defines)}
    for name in defines:
        if not re.fullmatch(r"[A-Za-z_.?@][\w.?@]*", name):
            raise UsageError(f"-D needs a name, as in -D LIVES=3, not '{name}'")
    return {"dialect": args.dialect, "defines": defines, "include": args.include}


def load_target(args: argparse.Namespace) -> Program:
    """The program that the arguments name, with its warnings printed.

    With one of these options it must be a source: a ROM would ignore them.
    """
    options = source_options(args)
    try:
        if any(options.values()):
            program = project.with_other_files(project.assemble(args.target, **options))
        else:
            program = project.load(args.target)
    finally:
        if isinstance(user := current_user(), TerminalUser):
            user.has_started = True
    for warning in program.warnings:
        print(warning, file=sys.stderr)
    return program
