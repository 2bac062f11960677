"""What a trial run notes of a mapper, and how the trials are weighed."""

from types import SimpleNamespace

import pytest

from msxbench import Program
from msxbench.runtime.boot.mapper_clues import Clues
from msxbench.runtime.boot.media import medium_of
from msxbench.runtime.choosing import trials
from msxbench.runtime.choosing.trials import MapperTrial


def write(address, value):
    return f"3e{value:02x} 32{address & 0xFF:02x}{address >> 8:02x}"


def read(address):
    return f"3a{address & 0xFF:02x}{address >> 8:02x}"


PAGE_2 = "3ed4 d3a8"  # the cartridge in pages 1 and 2


def rom(*code):
    """128 KB, in which 8 KB banks 6 and 7 are blank and the others have their own number."""
    start = b"AB\x10\x40".ljust(16, b"\0") + bytes.fromhex(" ".join([PAGE_2, *code, "18fe"]))
    banks = [bytes([{6: 0, 7: 0xFF}.get(n, n)]) * 0x2000 for n in range(1, 16)]
    return start.ljust(0x2000, b"\0") + b"".join(banks)


@pytest.fixture(autouse=True)
def short_trials(monkeypatch):
    monkeypatch.setattr(trials, "MAPPER_FRAMES", 17)


def trial(mapper, *code):
    return MapperTrial(medium_of(Program(rom(*code)), mapper))


def test_a_trial_presses_space_at_the_end_of_every_64_frames_until_something_shows():
    played = []
    board = SimpleNamespace(
        cpu=SimpleNamespace(run=lambda frame: played.append((frame, board.keys)))
    )
    assert trials.play(board, 125, lambda board: False) is False
    assert [frame for frame, _ in played] == list(range(4, 125, 4))
    assert [frame for frame, keys in played if keys == {"space"}] == [56, 60, 120, 124]
    assert trials.play(board, 125, lambda board: True) is True and played[31:] == [(4, set())]


@pytest.mark.parametrize(
    ("mapper", "code", "useful", "is_past"),
    [
        ("ascii8", [write(0x7000, 5), read(0x9FFF), read(0x8000)], {(2, 5)}, False),
        ("ascii8", [write(0x7000, 15), read(0x8000), write(0x7000, 15)], {(2, 15)}, False),
        ("ascii8", [write(0x7000, 5)], set(), False),
        ("ascii8", [write(0x7000, 6), read(0x8000), write(0x7000, 7), read(0x8000)], set(), False),
        ("ascii8", [write(0x7000, 5), write(0x7800, 5), read(0x8000)], set(), False),
        ("ascii8", [write(0x7000, 16), read(0x8000)], set(), True),
        ("ascii16", [write(0x7000, 2), read(0xA000)], {(1, 2)}, False),
        ("ascii16", [write(0x7000, 8)], set(), True),
    ],
)
def test_a_choice_is_useful_if_the_program_then_reads_something_there(
    mapper, code, useful, is_past
):
    found = trial(mapper, *code)
    assert (found.useful_choices, found.has_chosen_past_the_rom) == (useful, is_past)
    assert (found.works, found.has_crashed, found.uses_sram) == (bool(useful), False, False)


@pytest.mark.parametrize(
    ("code", "has_crashed"),
    [
        ("c7", True),  # rst 0
        ("cd0030", True),  # a call into the BIOS's filler
        ("3100c0 fb", True),  # the stack in ROM, with interrupts on
        ("3101c0 fb", False),
        ("310000 fb", False),
        ("f3 3100c0", False),
    ],
)
def test_what_counts_as_a_crash(code, has_crashed):
    if "fb" in code:  # no interrupt is to come and use the stack
        code = f"f3 3e40 d399 3e81 d399 db99 {code}"
    found = trial("ascii8", write(0x7000, 5), read(0x8000), code)
    assert (found.has_crashed, found.works) == (has_crashed, not has_crashed)


def test_writes_to_the_registers_of_other_mappers_count_against_one():
    found = trial("konami", write(0x8000, 5), read(0x8000), write(0x7000, 1), write(0x4001, 1))
    assert found.registers_written == {0x8000, 0x7000}
    assert found.merit({0x8000}) == (True, 1)
    assert found.merit({0x8000, 0x7000, 0x9000}) == (True, 1 - 2 * 2)
    assert not found.is_convincing


def test_sram_is_a_merit_and_explains_writes_to_page_2():
    found = trial("ascii8-sram", write(0x7000, 16), write(0x8000, 1))
    assert (found.uses_sram, found.registers_written) == (True, {0x7000})
    assert found.unexplained({0x5000, 0x6800, 0x8000}) == {0x5000}
    assert found.merit(set()) == (False, 1)


@pytest.mark.parametrize(
    ("mapper", "register", "frame"), [("konami", 0x8000, 4), ("ascii8", 0x7800, 16)]
)
def test_a_convincing_trial_ends_early_unless_sram_may_follow(mapper, register, frame):
    found = trial(mapper, write(register, 5), read(0x8000), read(0xA000))
    assert (found.is_convincing, found._board.vdp.frame) == (True, frame)


def test_a_trial_ends_after_a_thousand_writes():
    assert trial("ascii8", "320070 18fb")._writes == 1001


def test_a_bank_is_looked_at_only_the_first_time_that_it_is_chosen():
    code = write(0x7800, 5), write(0x7000, 5), write(0x7800, 5), read(0x8000)
    assert trial("ascii8", *code).useful_choices == {(2, 5)}


def outcome(mapper, useful=0, written=(), has_crashed=False):
    found = MapperTrial.__new__(MapperTrial)
    found.mapper, found.has_crashed, found.uses_sram = mapper, has_crashed, False
    found.useful_choices, found.registers_written = set(range(useful)), set(written)
    return found


BOTH = (0x7000,)  # a register of both ASCII mappers
ONLY_8 = (0x6800,)


@pytest.mark.parametrize(
    ("ascii16", "ascii8", "is_likely", "verdict"),
    [
        ((1, (0x77FF,)), (9, BOTH), False, ("ascii16", True)),  # convincing
        ((0, BOTH), (0, BOTH), False, ("ascii16", False)),  # nothing was learnt
        ((0, BOTH), (0, BOTH), True, ("ascii16", True)),
        ((0, BOTH), (1, ONLY_8, True), False, ("ascii16", False)),
        ((1, BOTH), (2, BOTH), True, ("ascii8", True)),
        ((1, BOTH), (1, BOTH), False, ("ascii16", False)),
        ((1, BOTH), (1, BOTH), True, ("ascii16", True)),
        ((0, BOTH), (0, ONLY_8), False, ("ascii8", True)),
        ((0, BOTH), (0, ONLY_8), True, ("ascii16", True)),
        ((9, BOTH, True), (1, ONLY_8), True, ("ascii8", True)),
    ],
)
def test_the_trials_are_weighed_against_the_clues(monkeypatch, ascii16, ascii8, is_likely, verdict):
    found = {"ascii16": outcome("ascii16", *ascii16), "ascii8": outcome("ascii8", *ascii8)}
    monkeypatch.setattr(trials, "_try_mapper", lambda rom, mapper: found.get(mapper))
    clues = Clues(("ascii16", "plain", "ascii8"), is_likely)
    assert trials.try_mappers.__wrapped__(b"", clues) == verdict


@pytest.mark.parametrize(
    ("mapper", "code", "taken"),
    [
        ("ascii8", [write(0x7000, 16), write(0x8000, 1)], "ascii8-sram"),
        ("ascii8", [write(0x7000, 16)], "ascii8"),
        ("ascii8", [write(0x7000, 16), write(0x8000, 1), "c7"], "ascii8"),
        ("konami", [write(0x8000, 16)], "konami"),
    ],
)
def test_sram_is_taken_if_the_program_writes_to_it_and_survives(mapper, code, taken):
    assert trials._try_mapper(rom(*code), mapper).mapper == taken
    assert trials._try_mapper(rom(), "plain") is None
