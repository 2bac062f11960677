"""Finding out on the twin what a loop waits for, and whether that can still come."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.checks.inspector import Inspector
from msxbench.analysis.checks.interrupts.sample import sites_among
from msxbench.analysis.checks.interrupts.trace import Trace
from msxbench.analysis.checks.interrupts.twin import FRAME, Twin, watch_place
from msxbench.isa import Instruction, effects
from msxbench.isa.walking import walk
from msxbench.msx import ports
from msxbench.msx.keys import PLACES
from msxbench.msx.memory import WORK_AREA, word_at
from msxbench.program import Location
from msxbench.runtime.places import is_program

LONGEST_LOOP = 120  # instructions
LONGEST_TEST = 4  # instructions from a load to the branch that it decides
LONGEST_SKIP = 64  # bytes that a branch in a loop jumps over
STACK = 256  # bytes below SP that interrupts change
KEY_FRAMES = 4  # for which each key is held; the BIOS scans in every third frame


class Branch(NamedTuple):
    other_way: int  # the address that it has not gone to
    tested: set[int]  # the bytes that decide it, if that is plain to see


class Wait(NamedTuple):
    test: int  # the address of the instruction that fetches what it waits for
    variables: list[int]  # none if it waits for the VDP
    exits: list[Location]
    handler: list[Location]  # the instructions that interrupts have run
    branches: list[Branch]
    handler_loads: list[int]  # the addresses that the program's own part of it reads


def find_wait(twin: Twin) -> Wait | None:
    """The small loop that the twin is in, if that has a way out and reads no key."""
    twin.run(twin.cpu.time + FRAME // 2)  # out of the handler
    trace = twin.record(lambda: twin.run(twin.cpu.time + FRAME + FRAME // 8))
    main = trace.main
    sites = sites_among(trace, main)
    if len(sites) > LONGEST_LOOP or (trace.port_out[main] == ports.VDP_DATA).any():
        return None
    inputs = set(trace.port_in[main].tolist()) - {-1}
    inside = {site.instruction.address for site in sites}
    exits = set[int]()
    for _, instruction in sites:
        if instruction.form.conditional:
            exits |= {instruction.next_address, instruction.target or instruction.next_address}
    returns = any(one.form.conditional and one.form.flow == "return" for _, one in sites)
    loads = main[trace.load[main] >= 0].tolist()[: 2 * LONGEST_LOOP]
    loads = [at for at in loads if twin.places.locate(int(trace.load[at])).chip == "ram"]
    loads = [at for at in loads if effects(trace.instruction(at).form).load != "sp"]
    way_out = _way_out(trace, inside)
    if inputs - {ports.VDP_CONTROL} or way_out is None:
        return None
    if inputs:
        # With interrupts on, it may get to the flag before the handler some day.
        if len(trace.open) and not (twin.vdp.v9938 and twin.vdp.registers[15]):
            return None
        loads, test = [], int(main[trace.port_in[main] >= 0][0])
    elif loads and len(trace.open):  # with interrupts off it is a di-halt
        test = max([at for at in loads if at < way_out] or loads[:1])
    else:
        return None
    variables = [int(trace.load[at]) + byte for at in loads for byte in range(trace.width[at])]
    if loads:
        variables.insert(0, int(trace.load[test]))
    loading = trace.first_at_each_site(np.flatnonzero(~trace.is_main & (trace.load >= 0)))
    # A loop that is left by `ret` goes on at a word of the stack.
    tops = set(trace.sp[main].tolist()) if returns else set()
    exits |= {word_at(twin.cpu.memory, sp) for sp in tops}
    return Wait(
        int(trace.pc[test]),
        list(dict.fromkeys(variables)),
        [twin.places.locate(address) for address in sorted(exits - inside)],
        [site.location for site in sites_among(trace, ~trace.is_main)],
        _branches(trace),
        [int(trace.load[at]) for at in loading if is_program(trace.where(at))],
    )


def _way_out(trace: Trace, inside: set[int]) -> int | None:
    """A branch that would leave the loop. One that skips a part of it, or is in a routine that it
    calls, would not: a finished demo may still ask whether a tune is playing.
    """
    main = trace.main
    own = main[trace.sp[main] == trace.sp[main].max()] if len(main) else main
    for index in trace.first_at_each_site(own[len(own) // 2 :]) + trace.first_at_each_site(own):
        instruction = trace.instruction(index)
        if not instruction.form.conditional or instruction.form.flow == "call":
            continue
        if instruction.form.flow == "return":
            return index
        ways = {instruction.next_address, instruction.target or instruction.next_address} - inside
        target = instruction.target or 0
        is_skip = target in inside and 0 < target - instruction.address <= LONGEST_SKIP
        if ways and not is_skip:
            return index
    return None


def is_for_ever(twin: Twin, wait: Wait) -> bool:
    """Whether no key ends the wait, and nothing is under way that may end it later."""
    cpu = twin.cpu
    memory, registers = cpu.memory.tobytes(), set[bytes]()
    values = [memory[address & 0xFFFF] for address in wait.variables]
    stack = slice(max(0, cpu.sp - STACK), cpu.sp + 32)
    changed = np.zeros(0x10000, bool)
    keys = [{"space", "joy1-a"}, set(), set(PLACES), *({key} for key in PLACES), set()]
    with twin.board.watch.execute(lambda address: True) as watch:
        for where in wait.exits:
            watch_place(watch, where)
        for held in keys if wait.variables else keys[:8]:
            twin.board.keys = frozenset(held)
            until = cpu.time + KEY_FRAMES * FRAME + 1
            if twin.run(until) or cpu.time < until:
                return False
            if values != [cpu.memory[address & 0xFFFF] for address in wait.variables]:
                return False
            changed |= np.frombuffer(memory, np.uint8) != np.frombuffer(cpu.memory, np.uint8)
            registers.add(cpu.snapshot()[:6])
    changed[stack] = False
    with watch_place(twin.board.watch.execute(lambda address: True), twin.places.locate(wait.test)):
        if not twin.run(cpu.time + 2 * FRAME):
            return False  # the loop was in its last turn, and the program has ended
    if len(registers) > len(keys) // 2:
        return False  # it counts, and may give up
    is_at_work = changed[:WORK_AREA].any() or changed[wait.handler_loads].any()
    return not wait.variables or not is_at_work or not _may_be_set(twin, wait, changed)


def _may_be_set(twin: Twin, wait: Wait, changed: NDArray[np.bool_]) -> bool:
    """Whether the handler may yet come to write what the loop waits for.

    A branch that it has not taken stays shut for as long as the bytes that it tests stay the same.
    """
    own = [where for where in wait.handler if is_program(where)]
    if any(twin.places.locate(where.address) != where for where in own):
        return True  # some of it is paged out
    has_run = {where.address for where in own}
    decode = Inspector(twin.places).decode
    running = [decode(address) for address in has_run]
    wanted, shut = set(wait.variables), list(wait.branches)

    def instruction_at(address: int) -> Instruction | None:
        is_new = address not in has_run and is_program(twin.places.locate(address))
        return decode(address) if is_new else None

    while not any(_names(one, wanted) for one in running if effects(one.form).store == "nn"):
        for branch in shut:
            code = list(walk(instruction_at, branch.other_way))
            is_pointed_at = any(_names(one, wanted) for one in running)
            if any(_may_write(one, wanted, is_pointed_at) for one in code) or _strays(code):
                break
        else:
            return False
        if not branch.tested or changed[list(branch.tested)].any():
            return True
        shut.remove(branch)
        wanted |= branch.tested
    return True


def _names(instruction: Instruction, addresses: set[int]) -> bool:
    """Whether it stores to one of the addresses, or makes a pointer to one."""
    does = effects(instruction.form)
    if instruction.form.flow != "next" or does.load or not instruction.values:
        return False
    return any(0 <= at - instruction.values[0] < max(1, does.width) for at in addresses)


def _may_write(instruction: Instruction, addresses: set[int], is_pointed_at: bool) -> bool:
    store = effects(instruction.form).store
    if instruction.form.jumps_by_register or store in ("bc", "de", "ix+d", "iy+d"):
        return True
    return _names(instruction, addresses) or (store == "hl" and is_pointed_at)


def _strays(code: list[Instruction]) -> bool:
    """Whether it stores through an HL that it has not simply loaded with an address."""
    setters = [one.form for one in code if effects(one.form).writes & {"h", "l"}]
    is_plain = bool(setters) and all(form.operands == ("hl", "nn") for form in setters)
    return not is_plain and any(effects(one.form).store == "hl" for one in code)


def _branches(trace: Trace) -> list[Branch]:
    """Those of the program's own handler that have always gone the same way."""
    handler = np.flatnonzero(~trace.is_main)
    has_run, found = set(trace.pc[handler].tolist()), []
    for index in trace.first_at_each_site(handler):
        instruction = trace.instruction(index)
        if not instruction.form.conditional or not is_program(trace.where(index)):
            continue
        for way in {instruction.next_address, instruction.target or 0} - has_run - {0}:
            found.append(Branch(way, _tested(trace, index)))
    return found


def _tested(trace: Trace, branch: int) -> set[int]:
    """The bytes that the flags come from, by way of A or straight from memory. Else none."""
    tested: set[int] = set()
    for index in range(branch - 1, max(branch - LONGEST_TEST, 0), -1):
        form = trace.instruction(index).form
        does = effects(form)
        if does.port or form.flow != "next" or does.reads - does.pointers - {"a"}:
            break
        if does.load:
            tested.add(int(trace.load[index]))
            if "a" not in does.reads and ("a" in does.writes or does.flags_written):
                return tested
    return set()
