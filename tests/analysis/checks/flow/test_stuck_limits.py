"""How long the twin is given, and what ends a wait."""

from unittest.mock import patch

import numpy as np

from msxbench.analysis.checks.flow import stuck
from msxbench.analysis.checks.flow.stuck import Wait, find_wait, is_for_ever
from msxbench.analysis.checks.interrupts.twin import FRAME
from msxbench.msx.keys import PLACES
from msxbench.program import Location
from tests.analysis.checks.interrupts.sampling import CLEAR, OWN, SAVING, at_go, twin_of
from tests.analysis.checks.running import holds

FLAG = 0xC004
WAIT = "again: | halt | ld a,(flag) | or a | jr z,again"
ROUNDS = len(PLACES) + 4  # fire, none, all, each by itself, none


def twin_at(main, tick="nop", setup=""):
    return twin_of(at_go(main, SAVING(tick), setup, start=f"{CLEAR} | {OWN}"))


def test_a_wait_is_sought_in_a_frame_and_an_eighth_after_half_a_frame():
    twin = twin_at(WAIT)
    start = twin.cpu.time
    find_wait(twin)
    assert 0 <= twin.cpu.time - start - FRAME * 13 / 8 + 1 < 40


def test_a_loop_may_wait_for_ram_at_address_0():
    twin = twin_at(WAIT.replace("flag", "0"), setup="ld a,0xF7 | out (0xA8),a | xor a | ld (0),a")
    assert find_wait(twin).variables == [0]


def test_a_branch_is_known_by_the_way_that_it_has_not_gone():
    def ways(tick):
        twin = twin_at(WAIT, tick)
        start = twin.places._program.symbols["tick"] + 4
        return [branch.other_way - start for branch in find_wait(twin).branches]

    holds(ways, {
        "xor a | jr z,$+3 | nop": [3], "xor a | jr nz,$+4 | jr $+3 | nop": [5],
        "xor a | ret nz": [],
    })  # fmt: skip


def test_a_pointer_names_one_byte_and_a_handler_that_is_paged_out_may_do_anything():
    twin = twin_at("ld hl,flag")
    pointer = stuck.Inspector(twin.places).decode(twin.cpu.pc)
    assert [stuck._names(pointer, {FLAG + at}) for at in (-1, 0, 1)] == [False, True, False]
    wait = Wait(0, [FLAG], [], [Location("cartridge", 1, 0x4010)], [], [])
    assert stuck._may_be_set(twin, wait, np.zeros(0x10000, bool))


def staged(act=lambda twin, turn: False, variables=(FLAG,), loads=(), is_still_there=True):
    """The verdict, and the cycles of each run. In place of a run, time passes and `act` is done."""
    twin, runs = twin_at(WAIT), []

    def run(until):
        runs.append(until - twin.cpu.time)
        twin.cpu.time = until
        return is_still_there if runs[-1] == 2 * FRAME else act(twin, len(runs))

    twin.run = run
    with patch.object(stuck, "_may_be_set", return_value=True):
        return is_for_ever(twin, Wait(0x4010, list(variables), [], [], [], list(loads))), runs


def test_each_key_is_held_for_four_frames_but_few_if_the_vdp_is_waited_for():
    held = [4 * FRAME + 1]
    assert staged() == (True, held * ROUNDS + [2 * FRAME])
    assert staged(variables=()) == (True, held * 8 + [2 * FRAME])


def poking(address):
    return lambda twin, turn: twin.board.slots.poke(address, b"\x5a") and False


def test_a_wait_ends_at_an_exit_at_a_crash_or_when_its_variable_changes():
    def crash(twin, turn):
        twin.cpu.time -= 1

    for act in (lambda twin, turn: True), crash, poking(FLAG):
        assert staged(act) == (False, [4 * FRAME + 1])
    assert not staged(is_still_there=False)[0]


def test_a_loop_counts_if_bc_de_or_hl_differ_in_more_than_half_of_the_rounds():
    def is_frozen(register, values):
        def count(twin, turn):
            twin.cpu[register] = turn % values

        return staged(count)[0]

    half = ROUNDS // 2
    holds(is_frozen, {("h", half): True, ("h", half + 1): False, ("f", ROUNDS): True})


def test_a_change_in_the_bioses_ram_is_work_only_if_the_handler_reads_it():
    def is_frozen(address, *loads):
        return staged(poking(address), loads=loads)[0]

    holds(is_frozen, {0xD000: False, 0xFC9E: True, (0xFC9E, 0xFC9E): False})


def test_a_branch_over_a_part_of_the_loop_is_no_way_out_but_one_back_to_its_start_is():
    assert find_wait(twin_at("again: | ld a,(flag) | or a | jr z,$+3 | nop | jr again")) is None
    twin = twin_at("di | xor a | ld c,0x99 | again: | in b,(c) | xor a | jr z,again")
    go = twin.cpu.pc
    assert find_wait(twin).test == go + 4
