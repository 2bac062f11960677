"""Observers that share a machine each give what they give alone, and leave it as it would be."""

from functools import cache
from io import BytesIO
from itertools import combinations_with_replacement
from random import Random

import pytest

from msxbench import Machine, saves
from msxbench.analysis.checks import Checker
from msxbench.analysis.coverage.measuring import Coverage
from msxbench.analysis.executed import Recording
from msxbench.analysis.profile import Profile
from msxbench.analysis.trace import trace
from msxbench.debugger import Session
from tests.analysis.mistakes import AT_VRAM, IDLE, VARIABLES
from tests.sources import cartridge, lines

FIRST, LAST = 2, 7  # frames; the program starts in frame 2
# Each frame it sounds a note, pages, copies too fast, follows garbage, writes to ROM and waits.
GAME = f"""xor a | ld (counter),a | ld a,7 | ld e,0xBE | call 0x93 | ld a,8 | ld e,15 | call 0x93
    again: | ld hl,counter | inc (hl) | ld e,(hl) | set 6,e | xor a | call 0x93
    ld a,e | and 1 | ld (0x7000),a | jr z,even | ld (start),a | even: | call draw
    ld hl,buffer | ld a,(counter) | add a,l | ld l,a | ld c,(hl) | push bc | ld b,40 | spin:
    djnz spin | pop bc | inc c | ei | ld a,(counter) | rra | jr c,poll | halt | jr again
    poll: | ld hl,0xFC9E | ld a,(hl) | wait: | cp (hl) | jr z,wait | jr again
    draw: | ld bc,0xFE01 | ld hl,0 | ld de,first | ld bc,16 | ldir | {AT_VRAM} | ld d,3 | row:
    ld hl,0x4000 | ld bc,0x0098 | otir | dec d | jr nz,row | ret | {VARIABLES}"""


class Observer:
    """`finish` gives its result. One with `run_frame` runs the machine itself."""

    run_frame = None


class Tracing(Observer):
    def __init__(self, machine):
        self.machine, self.text = machine, BytesIO()

    def run_frame(self):
        trace(self.machine, 1, self.text)

    def finish(self):
        return self.text.getvalue()


class Debugging(Observer):
    def __init__(self, machine):
        self.session, self.stops = Session(machine), []
        self.session.break_at("draw")
        self.session.watch("counter")
        self.session.watch(0x1810, space="vram")

    def run_frame(self):
        machine = self.session.machine
        frame = machine.frame
        while machine.frame == frame:
            stop = self.session.run_frames(1)
            self.stops.append((stop and stop.reason, machine.cycles, machine.registers.pc))

    def finish(self):
        self.session.remove(*self.session.breakpoints)
        return self.stops


class Recorded(Observer):
    def __init__(self, machine):
        self.recording = Recording(machine.board)

    def finish(self):
        with self.recording:
            executed = self.recording.take()
        return list(executed), executed.cycle.tolist(), executed["hl"].tolist()


class Profiling(Observer):
    def __init__(self, machine):
        self.profile = Profile(machine)

    def finish(self):
        self.profile.close()
        return self.profile.routines, self.profile.lines, list(self.profile.busy)


class Covering(Observer):
    def __init__(self, machine):
        self.coverage = Coverage()
        self.coverage.watch(machine)

    def finish(self):
        return [(dict(file.lines), dict(file.ways)) for file in self.coverage.files.values()]


class Checking(Observer):
    def __init__(self, machine):
        self.checker = Checker(machine)

    def finish(self):
        self.checker.close()
        return [str(finding) for finding in self.checker.findings]


class Listening(Observer):
    def __init__(self, machine):
        self.sound = machine.listen()

    def finish(self):
        samples = self.sound.take().tobytes()
        self.sound.close()
        return samples


KINDS = Tracing, Debugging, Recorded, Profiling, Covering, Checking, Listening
STRETCHES = (FIRST, 6), (4, LAST), (5, 6)
# Only one can run the machine. `Recorded` stands in for a trace beside another that does.
PAIRS = [
    (one, other)
    for one, other in combinations_with_replacement(KINDS, 2)
    if not (one.run_frame and other.run_frame)
]


@cache
def observed(*plan):
    """The result of each (kind, first frame, last frame), and the machine's state at the end."""
    machine = Machine(cartridge(lines(GAME), "ascii8"), model="msx1")
    machine.run_frames(FIRST)
    attached, results = {}, {}
    for frame in range(FIRST, LAST + 1):
        for number, (kind, first, last) in enumerate(plan):
            if frame == first:
                attached[number] = kind(machine)
            if frame == last:
                results[number] = attached.pop(number).finish()
        runners = [observer.run_frame for observer in attached.values() if observer.run_frame]
        if runners:
            runners[0]()
        else:
            machine.run_frames(1)
    return results, machine.snapshot()


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: "+".join(kind.__name__ for kind in pair))
def test_two_observers_give_what_each_gives_alone(pair):
    dice = Random(PAIRS.index(pair))
    whole = STRETCHES[0]
    for stretches in (whole, whole), dice.sample(STRETCHES, 2):
        kinds = dice.sample(pair, 2)
        plan = [(kind, *stretch) for kind, stretch in zip(kinds, stretches, strict=True)]
        results, state = observed(*plan)
        for number, alone in enumerate(plan):
            assert results[number] == observed(alone)[0][0], alone
        assert state == observed()[1]


def test_the_game_gives_each_observer_something_to_tell():
    def alone(kind):
        return observed((kind, *STRETCHES[0]))[0][0]

    names = {finding.splitlines()[0].split()[-1] for finding in alone(Checking)}
    assert names >= {"[vram-too-fast]", "[uninitialised-read]", "[rom-write]"}
    assert len(set(alone(Listening))) > 20
    assert len({reason for reason, _, _ in alone(Debugging)}) >= 3
    assert b"VRAM[1810]" in alone(Tracing)


def test_a_checker_and_a_profile_follow_the_machine_to_another_build(tmp_path):
    source = tmp_path / "game.asm"
    source.write_text(lines(f'cartridge start, "ascii8" | start: | {GAME}'))
    other = Machine(source)
    other.run_frames(4)
    saves.save_state(other, tmp_path / "old.state")
    source.write_text(lines(f"cartridge start, 'ascii8' | start: | {IDLE}"))
    machine = Machine(source)
    with Checker(machine) as checker, Profile(machine) as profile:
        machine.run_frames(1)
        system = machine.system
        saves.load_state(machine, tmp_path / "old.state")
        assert machine.system is not system
        machine.run_frames(4)
    assert "rom-write" in {finding.name for finding in checker.findings}
    assert (profile.first_frame, profile.frames) == (4, 4)
    assert profile.routines["draw"].calls >= 3
