"""A game to plant bugs in: its source, and what a clean play of it does."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msxbench import Machine
from msxbench.analysis.autoplay import autoplay
from msxbench.analysis.checks import check
from msxbench.analysis.checks.findings import Finding
from msxbench.analysis.checks.inspector import Inspector
from msxbench.analysis.checks.memory.rations import watch_all
from msxbench.errors import MsxbenchError, Span
from msxbench.isa import Instruction, decode
from msxbench.msx.work_area import JIFFY
from msxbench.program import Placed, Program
from msxbench.project.building import build
from msxbench.project.settings import resolve
from msxbench.project.targets import find_project

Line = tuple[str, int]  # a file, and a number in it
SCNCNT = 0xF3F6  # interrupts until the next scan
LOOKS = 6  # at the screen, in one play


class Reached(NamedTuple):
    """An instruction of the game's own, as play first comes to it."""

    placed: Placed
    instruction: Instruction
    frame: int
    in_handler: bool
    has_interrupts: bool


class Play(NamedTuple):
    machine: Machine
    findings: list[Finding]


def line_of(span: Span) -> Line:
    return span.path, span.line


def _is_in_macro(span: Span) -> bool:
    return bool(span.expansion and span.expansion.what.startswith("macro"))


class Subject:
    def __init__(self, target: str, frames: int) -> None:
        self.name, self.frames, self._project = target, frames, find_project(target)
        program = self.build({})
        if program is None:
            raise MsxbenchError(f"{target} is no assembly source that builds")
        self.program = program
        self.reached: list[Reached] = []
        self.switches: dict[Line, int] = {}  # the lines that choose a bank or slot, and when first
        self._keys = autoplay(Machine(program), frames, 0)
        self._keys.sha1 = None  # or a bundled game would change back to its released build
        clean = self.check(program, self._survey)
        self.machine = clean.machine
        self.old_causes = {(one.name, one.message) for one in clean.findings}
        self.pictures = self.pictures_of(program)
        self.jiffy_counts, self.bios_uses_psg = self._bios_at_work()

    def text(self, line: Line) -> str:
        return self.program.sources[line[0]][line[1] - 1]

    def build(self, edits: dict[Line, str]) -> Program | None:
        """With other text in some lines. The files stay as they are."""
        copies: dict[str, list[str]] = {}
        for (path, number), text in edits.items():
            copies.setdefault(path, list(self.program.sources[path]))[number - 1] = text
        unsaved = {Path(path).resolve(): "\n".join(lines) + "\n" for path, lines in copies.items()}
        if not self._project.source:
            return None
        result = build(resolve(self._project, unsaved=unsaved))
        return None if result.has_failed else result.program

    def start(self, program: Program) -> Machine:
        with warnings.catch_warnings(action="ignore"):
            machine = Machine(program)
        machine.play(self._keys)
        return machine

    def check(self, program: Program, watch: Callable[[Machine], object] = id) -> Play:
        machine = self.start(program)
        watch(machine)
        return Play(machine, check(machine, self.frames, machines=[]).findings)

    def pictures_of(self, program: Program) -> list[bytes]:
        """What the player sees, with no check looking on. A crash cuts the list short."""
        machine, pictures = self.start(program), []
        try:
            for look in range(1, LOOKS + 1):
                machine.advance(self.frames * look // LOOKS, picture=True)
                pictures.append(machine.screen().tobytes())
        except MsxbenchError:
            pass
        return pictures

    def _bios_at_work(self) -> tuple[bool, bool]:
        """Whether the BIOS's handler still counts frames, and whether it scans the joysticks."""
        memory = self.machine.board.cpu.memory
        counts, scans = set(), set()
        for _ in range(6):
            self.machine.advance(self.machine.frame + 1, picture=False)
            counts.add(memory[JIFFY])
            scans.add(memory[SCNCNT])
        return len(counts) > 1, 1 in scans and len(scans) > 1

    def _survey(self, machine: Machine) -> None:
        board, places, inspector = machine.board, machine.places, Inspector(machine.places)
        inspector.watch_interrupts()
        uses = defaultdict(list)
        for placed in self.program.placed:
            if placed.kind == "code" and placed.offset >= 0 and not _is_in_macro(placed.span):
                uses[placed.span.path, placed.span.line].append(placed)
        once = {found[0] for found in uses.values() if len(found) == 1}

        def arrive(address: int) -> None:
            where = places.locate(address)
            placed = places.placed_at(where)
            if not machine.system.started:
                return
            watch.discard(where.chip, where.offset)
            if placed in once and placed.address == address and places.is_users(where):
                instruction = decode(bytes(board.cpu.memory[address : address + 4]), address)
                state = inspector.in_interrupt(), board.cpu.interrupts_enabled
                if instruction.size == placed.size:
                    self.reached.append(Reached(placed, instruction, machine.frame, *state))

        def paged() -> None:
            if machine.system.started and len(self.switches) < 100:
                span = inspector.backtrace(inspector.at(board.cpu.pc - 1)).span
                if span and not _is_in_macro(span):
                    self.switches.setdefault(line_of(span), machine.frame)

        watch = board.watch.execute(arrive)
        if machine.system.setup.medium.kind == "cartridge":
            watch_all(board, watch, [("cartridge", placed.offset) for placed in once])
        else:
            watch_all(board, watch, [("ram", placed.address) for placed in once])
        board.slots.on_paging.subscribe(paged)
