"""`msxbench new`: copy the template, a small working game with tests, into a new folder."""

import argparse
import shutil
from pathlib import Path

from msxbench.errors import UsageError
from msxbench.project import template
from msxbench.project.c import GETTING_SDCC

_KINDS = (
    ("--megarom", template.MEGAROM_TEMPLATE, "a game with banks, Tiled maps and packed data"),
    ("--msx2", template.MSX2_TEMPLATE, "a game with MSX2 art"),
    ("--c", template.C_TEMPLATE, "a game in C, which needs SDCC"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the folder to make; no file is overwritten")
    kinds = parser.add_mutually_exclusive_group()
    for option, folder, what in _KINDS:
        kinds.add_argument(option, dest="template", action="store_const", const=folder, help=what)


def main(args: argparse.Namespace) -> int:
    if not args.name.strip():
        raise UsageError("the game needs a name")
    folder = Path(args.name)
    template.make_project(folder, args.template or template.TEMPLATE)
    quoted = f'"{folder}"' if " " in str(folder) else folder
    print(
        f"Made a game in {folder}. Next:\n\n"
        f"  cd {quoted}\n"
        "  msxbench run      play it; a saved edit shows at once\n"
        "  pytest            run its tests\n"
        "  msxbench check    look for mistakes that a real MSX would mind\n"
        "  msxbench build    write the ROM"
    )
    if args.template == template.C_TEMPLATE and not shutil.which("sdcc"):
        print(f"\nFirst {GETTING_SDCC}.")
    return 0
