"""A second machine goes through the last frames again, with the keys that were held."""

from msxbench.analysis.checks.memory.past import RecentPast
from tests.analysis.checks.running import checker_of, machine_for

SUM_KEYS = "again: | ei | halt | ld a,8 | call 0x141 | add a,e | ld e,a | jr again || work: | ret"


def remembering():
    machine = machine_for(SUM_KEYS)
    [past] = checker_of([RecentPast], machine).checks
    past.wanted = True
    return machine, past


def test_the_twin_is_as_the_machine_was_up_to_24_frames_ago():
    machine, past = remembering()
    states = []
    for frame in range(36):
        states.append((machine.cycles, machine.registers.de))
        machine.held = ["space", "up", "left"][frame // 2 % 3]
        machine.advance(frame + 1, picture=False)
    for frame, shown in (0, 12), (12, 12), (13, 13), (23, 23), (24, 24), (35, 35):
        cpu = past.twin_at(states[frame][0]).board.cpu
        assert (cpu.time, cpu["de"]) == states[shown], frame
    assert past.twin_at(0) is past.twin_at(1) and len(past._keys) == 24


def test_nothing_is_kept_unless_it_is_wanted_or_from_before_a_change_by_python():
    machine = machine_for(SUM_KEYS)
    [past] = checker_of([RecentPast], machine).checks
    machine.advance(4, picture=False)
    assert past.twin_at(0) is None
    machine, past = remembering()
    machine.advance(4, picture=False)
    machine.memory[0xC000] = 1
    assert (past.twin_at(0), past._keys) == (None, [])
    machine.advance(6, picture=False)
    before = machine.cycles
    machine.call("work")
    twin = past.twin_at(0)
    assert (twin.board.cpu.time, twin.board.cpu.pc) == (before, machine.program.symbols["work"])


def test_a_twin_that_is_stopped_or_fails_is_of_no_use():
    machine, past = remembering()
    machine.advance(5, picture=False)
    machine.hold("space")
    machine.advance(7, picture=False)
    for cycle in machine.cycles // 2, machine.cycles:
        twin = past.twin_at(0)
        with twin.board.watch.execute(lambda address: True).add("cartridge", 0x10):
            assert not past.run(twin, cycle)
    twin = past.twin_at(machine.cycles)
    twin.board.cpu["pc"] = 0x3456  # where the BIOS has no code
    assert not past.run(twin, machine.cycles + 9000)
