"""What a failing test shows of its machines and routines: registers, last instructions, keys."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msxbench.errors import MsxbenchError, brief
from msxbench.hardware.cpu.registers import FLAGS, SIZES, Registers, as_bits
from msxbench.msx.memory import BANK_SIZE, SUBSLOT_REGISTER
from msxbench.msx.timing import FRAME_CYCLES
from msxbench.runtime.backtrace import read_stack
from msxbench.runtime.calls.rerun import Call, Rerun, TracedStep
from msxbench.runtime.calls.routine import Routine
from msxbench.runtime.contracts.bits import ALL_BITS, names_of
from msxbench.runtime.system import System
from msxbench.testing.command import run_command
from msxbench.testing.journal import RAM, Journal, LastCall, LastRun

LAST_STEPS = 16
STEPPED = 2 * FRAME_CYCLES[50]  # the cycles at the end of a run that are run singly


def of_routine(routine: Routine) -> Iterator[str]:
    if call := routine.last_call():
        yield from _of_call(Rerun(routine.system), call)


def of_machine(journal: Journal) -> Iterator[str]:
    machine = journal.machine
    rerun, last = Rerun(machine.system), journal.last
    if isinstance(last, LastCall):
        rerun.load(machine.system.save(), [])
        cartridge = rerun.system.board.cartridge
        for window, bank in enumerate(last.windows):
            if bank.chip == "cartridge":
                rerun.caller.pager.page_in(window * BANK_SIZE, cartridge.chip[bank.number])
        slots = rerun.system.board.slots
        for start in range(RAM.start, 0x10000, BANK_SIZE):
            if slots.windows[start // BANK_SIZE].is_ram:
                size = min(BANK_SIZE, SUBSLOT_REGISTER - start)
                slots.poke(start, last.ram[start - RAM.start :][:size])
        yield from _of_call(rerun, last.call._replace(saved=rerun.system.save()))
    elif isinstance(last, LastRun):
        rerun.load(*last)
        keys = journal.keys()
        with suppress(MsxbenchError):
            rerun.system.run(cycle=machine.cycles - STEPPED, keys=keys)
        steps = deque(rerun.steps(machine.cycles, keys=keys), maxlen=LAST_STEPS)
        yield f"{machine.program.name} in frame {machine.frame}, last instructions:"
        yield from _listing(rerun.system, steps)
        yield _registers(machine.registers)
        yield from read_stack(machine.places).lines()


def _of_call(rerun: Rerun, call: Call) -> Iterator[str]:
    cpu = rerun.system.board.cpu
    rerun.begin(call)
    start = cpu.time
    with suppress(MsxbenchError):
        rerun.finish(call)
    cycles = cpu.time - start
    rerun.begin(call)
    with suppress(MsxbenchError):
        if cycles > STEPPED:
            rerun.finish(call._replace(max_cycles=cycles - STEPPED))
    steps = deque(rerun.steps(start + cycles, call.interrupts), maxlen=LAST_STEPS)
    name = call.routine if isinstance(call.routine, str) else f"{call.routine:04X}h"
    yield f"{name} was called with {Registers[int](call.entry)}"
    yield f"and ran for {cycles:,} cycles; last instructions:"
    yield from _listing(rerun.system, steps)
    yield _registers(cpu.registers)


def _registers(registers: Registers[int]) -> str:
    flags = [flag for flag in FLAGS if flag != "overflow" and getattr(registers.flags, flag)]
    return f"{registers} pc={registers.pc:04X}  flags: {' '.join(flags) or 'none'}"


def _listing(system: System, steps: Iterable[TracedStep]) -> Iterator[str]:
    rows = []
    for step in steps:
        span = system.places.span_at(step.where)
        place = brief(span) or f"{step.where.address:04X}h"
        name = system.places.name_at(step.where)
        if not step.instruction:
            text = "(replaced by Python)" if step.next_sp > step.sp else "(interrupt)"
        elif span:
            text = " ".join(span.printable.split())
        else:
            text = str(step.instruction)
        after = Registers[int](step.after)
        changed = names_of((as_bits(step.before) ^ as_bits(step.after)) & ALL_BITS)
        shown = [one for one in changed if one in SIZES]
        values = [f"{one}={getattr(after, one):0{2 * SIZES[one]}X}" for one in shown]
        rows.append((place, name, text if len(text) < 48 else f"{text[:44]}...", " ".join(values)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def save_keys(journal: Journal, path: Path, here: Path) -> Iterator[str]:
    """If any key was pressed, write a replay, and say how to watch it from the folder `here`."""
    machine, replay = journal.machine, journal.keys()
    if not replay.changes:
        return
    replay.identify(machine.identity)
    path.parent.mkdir(parents=True, exist_ok=True)
    replay.write(path)
    yield "The keys since power-on are saved. To watch them:"
    yield f"  {run_command(machine, path, here)}"
    fresh = System(machine.system.setup)
    if replay.sram:
        fresh.load_sram(replay.sram)
    with suppress(MsxbenchError):
        fresh.run(cycle=machine.cycles, keys=replay)
    if fresh.board.cpu.memory != machine.board.cpu.memory:
        yield "The test did more than press keys between frames, so the replay may go another way."
