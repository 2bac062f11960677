"""msxbench disasm"""

import argparse
import re
import sys
from pathlib import Path

from msxbench.analysis.disassembling import source_of
from msxbench.cli.sources import add_source_arguments, add_target_argument, load_target
from msxbench.errors import MsxbenchError
from msxbench.files import write_file
from msxbench.msx.mappers import MAPPERS


def _address(text: str) -> int:
    digits = re.fullmatch(r"(?:0x|[$#])([0-9a-f]{1,4})|0?([0-9a-f]{1,4})h", text, re.IGNORECASE)
    if digits:
        return int(digits[1] or digits[2], 16)
    if text.isdecimal() and int(text) <= 0xFFFF:
        return int(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not an address, such as 0x4000")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_target_argument(parser, "a ROM, BLOAD file or binary, or anything that builds one")
    add("-o", "--output", type=Path, metavar="FILE", help="the source to write (default: print it)")
    add("--mapper", type=str.lower, choices=MAPPERS, metavar="NAME", help=", ".join(MAPPERS))
    add("--org", type=_address, metavar="ADDRESS", help="where a file without a header runs")
    add_source_arguments(parser)


def main(args: argparse.Namespace) -> int:
    program = load_target(args)
    text = source_of(program, args.mapper, args.org)
    if not args.output:
        sys.stdout.write(text)
    elif args.output.is_file() and any(args.output.samefile(path) for path in program.files):
        raise MsxbenchError(f"{args.output} is an input; nothing is written")
    else:
        write_file(args.output, text.encode())
    return 0
