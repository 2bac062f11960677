"""Measures msxbench beside its peers, on the same work in one run: `python -m tools.benchmark`.

It needs openmsx, cbios, pasmo and pyz80, and a machine that is doing nothing else.
"""

import argparse
import sys
from collections.abc import Iterator
from importlib import import_module
from statistics import geometric_mean

from msxbench.hardware import FORM
from msxbench.project.targets import load
from tools.benchmark import checking, running
from tools.benchmark.rows import Figure, Row

GROUPS = ("calling", "covering", "analysing", "checking", "running", "assembling", "starting")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _is_missed(row: Row | Figure) -> bool:
    return (row.ratio if isinstance(row, Row) else row.value) < (row.target or 0)


def _line(row: Row | Figure) -> str:
    verdict = "" if row.target is None else f"{row.target:g}×" + " MISSED" * _is_missed(row)
    unit = row.unit if row.unit.startswith("×") else f" {row.unit}"
    if isinstance(row, Figure):
        return f"| {row.job} | {_number(row.value)}{unit} | | | {verdict} | |"
    sides = f"{_number(row.ours)}{unit} | {_number(row.theirs)} ({row.peer})"
    held = row.theirs_on_one_core
    on_one_core = f"{_number(held)}, so {row.ours / held:.2f}×" if held else ""
    return f"| {row.job} | {sides} | {row.ratio:.2f}× | {verdict} | {on_one_core} |"


def _rows(groups: list[str], roms: list[str]) -> Iterator[Row | Figure]:
    for group in groups:
        yield from import_module(f"tools.benchmark.{group}").rows()
    ratios, on_one_core = [], []
    for rom in roms:
        program = load(rom)
        row = running.headless(f"headless, {program.name}", program, strict=False)
        ratios.append(row.ratio)
        on_one_core.append(row.ours / row.theirs_on_one_core)
        yield row
        yield checking.checked(f"check, {program.name}", program)
    if ratios:
        yield Figure("geometric mean of these ROMs' ratios", geometric_mean(ratios), "×", 1.3)
        yield Figure("the lowest of them", min(ratios), "×", 0.4)
        yield Figure("the mean with openMSX on one core", geometric_mean(on_one_core), "×")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, help="measure just these groups")
    parser.add_argument("--roms", nargs="+", default=[], help="play and check these games")
    args = parser.parse_args()
    print(f"The hardware is {FORM}.\n")
    print("| job | msxbench | peer | ratio | target | peer on one core |")
    print("|---|---|---|---|---|---|")
    missed = False
    for row in _rows(args.only or ([] if args.roms else list(GROUPS)), args.roms):
        print(_line(row), flush=True)
        missed |= _is_missed(row)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
