"""The cheap backtrace, the exact ones and the debugger's keep to one rule."""

import pytest

from msxbench import Machine, assemble
from msxbench.debugger import Session
from msxbench.isa import decode
from msxbench.runtime.backtrace import CallTracker, StackReader, read_stack


class Follower:
    """Runs a machine singly, and shows each instruction to a tracker."""

    def __init__(self, machine):
        self.machine, self.tracker = machine, CallTracker(machine.places)

    def step(self):
        board, places = self.machine.board, self.machine.places
        cpu = board.cpu
        while cpu.halted and not board.vdp.irq:
            cpu.run(board.vdp.next_event)
        where, sp = places.next_instruction(), cpu.sp
        is_interrupt = board.vdp.irq and cpu.accepts_interrupt
        instruction = None if is_interrupt else decode(cpu.memory[cpu.pc : cpu.pc + 4], cpu.pc)
        cpu.run(cpu.time + 1)
        top = int.from_bytes(cpu.memory[cpu.sp : cpu.sp + 2], "little")
        self.tracker.follow(where, instruction, sp, cpu.sp, top)

    def backtrace(self):
        where = self.machine.places.next_instruction()
        return self.tracker.backtrace(where, self.tracker.innermost)


def return_addresses(frames):
    found = {f.stack_address: (f.kind, f.where) for f in reversed(frames) if f.kind != "macro"}
    found.pop(None, None)
    return found


@pytest.mark.parametrize(
    ("name", "model"),
    [pytest.param("shooter", "msx1", marks=pytest.mark.slow), ("breakout", "msx2")],
)
def test_all_sources_agree_in_a_whole_game(name, model):
    session = Session(name, model=model)
    session.run_frames(20)
    session.hold("space")
    session.run_frames(60)
    while return_addresses(session.stack()):
        session.step_out()
    machine = Machine(session.machine.program, model=model)
    machine.restore(session.machine.snapshot())
    session.run_frames(4)

    follower, reader = Follower(machine), StackReader(machine.places)
    seen = []
    with reader.watch_interrupts():
        while machine.frame < session.last_frame - 1:
            before = follower.tracker.innermost
            for _ in range(23):
                follower.step()
            if follower.tracker.innermost is before:
                continue
            exact = return_addresses(follower.backtrace().frames)
            seen.append((machine.cycles, reader.here(), exact))
    for _, snapshot, exact in seen:
        assert return_addresses(reader.backtrace(snapshot).frames) == exact
    for cycle, _, exact in seen[:: len(seen) // 12]:
        session.go_to(cycle)
        assert return_addresses(session.stack()) == exact
    assert max(len(exact) for *_, exact in seen) >= 3
    assert {kind for *_, exact in seen for kind, _ in exact.values()} == {"call", "interrupt"}


def at_probe(tmp_path, code):
    """The machine, followed from its start to `probe`. Each "|" begins a line; "start" is 2."""
    (source := tmp_path / "t.asm").write_text(f" cartridge start\nstart: {code}".replace("|", "\n"))
    machine = Machine(assemble(source), model="msx1")
    machine.run_until("start")
    follower = Follower(machine)
    for _ in range(200):
        if machine.board.cpu.pc == machine.program.symbols["probe"]:
            return machine, follower
        follower.step()
    pytest.fail("it never got there")


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("call a1| jr $|a1: call probe| jr $|probe: jr $", [6, 4, 2]),
        ("call a1|probe: jr $|a1: ret", [3]),
        ("call a1|probe: jr $|a1: pop hl| jp (hl)", [3]),
        ("call a1| jr $|a1: pop hl| push hl|probe: jr $", [6, 2]),
        ("call a1| jr $|a1: pop hl| ld hl,0C000h| push hl|probe: jr $", [7]),
        ("call a1| jr $|a1: ld hl,probe| push hl| ret|probe: jr $", [7, 2]),
        ("call a1| jr $|a1: ld sp,0F380h|probe: jr $", [5]),
        ("xor a| call nz,start| push af|probe: jr $", [5]),
    ],
)
def test_each_source_sees_through_a_stack_trick(tmp_path, code, lines):
    machine, follower = at_probe(tmp_path, code)
    session = Session(machine.program, model="msx1")
    session.break_at("probe")
    session.resume()
    for frames in follower.backtrace().frames, read_stack(machine.places).frames, session.stack():
        assert [frame.span.line for frame in frames] == lines


def test_a_backtrace_is_short_and_leads_with_the_users_line(tmp_path):
    machine, follower = at_probe(tmp_path, "ld b,4|down: dec b| call nz,down|probe: jp 0093h")
    lines = [
        line.partition(" (")[0] + line.rpartition(")")[2] for line in follower.backtrace().lines()
    ]
    assert lines == ["at probe", "called from down+1, 3 deep"]
    follower.step()
    backtrace = read_stack(machine.places)
    assert backtrace.lines()[0] == "at WRTPSG in the BIOS"
    assert [(f.kind, f.span.line) for f in backtrace.frames[1:3]] == [("jump", 5), ("call", 4)]
    assert backtrace.diagnostic("what").span.line == backtrace.callers().span.line == 5

    chain = "".join(f"call r{n}|r{n}: " for n in range(12))
    lines = at_probe(tmp_path, chain + "nop|probe: jr $")[1].backtrace().lines()
    assert (len(lines), lines[-1]) == (12, "...")
