"""Sharing out the effort, and naming a place by its chip."""

from msxbench.analysis.checks.memory.rations import Budget, Rations, site_at, watch_all
from tests.analysis.checks.running import machine_for

A, B = ("ram", 1), ("ram", 2)


def rationed(**amounts):
    """With a function that gives the places that are watched."""
    board = machine_for("nop").board
    watch, bank = board.watch.execute(print).add(*A).add(*B), board.chips["ram"][0]

    def watched():
        return {site for site in (A, B) if watch.looks_at(bank, site[1])}

    return Rations([watch], Budget(**amounts)), watched


def frames_until_back(rations, watched, site):
    for frames in range(4000):
        if site in watched():
            return frames
        rations.next_frame()
    return None


def test_a_place_rests_once_the_savings_and_its_allowance_are_spent():
    for savings, allowance, spends in (5, 2, 6), (2, 5, 6), (0, 0, 1):
        rations, watched = rationed(income=2, savings=savings, allowance=allowance)
        for _ in range(spends):
            assert watched() == {A, B}
            rations.spend(A)
        assert watched() == {B}
        rations.add(A)
        assert frames_until_back(rations, watched, A) == 1 + spends // 2


def test_a_rest_is_longer_while_others_rest_and_at_most_a_minute():
    rations, watched = rationed(income=2, savings=0, allowance=0)
    rations.spend(A, 100_000)
    rations.spend(B, 10)
    rations.spend(B, 10)  # it rests already
    assert frames_until_back(rations, watched, B) == 1 + 10 * 2 // 2
    assert frames_until_back(rations, watched, A) == 3601 - 11


def test_a_quarter_of_the_income_is_saved_and_debts_are_forgiven():
    rations, watched = rationed(income=40, savings=0, allowance=3)
    rations.spend(A, 4)
    rations.next_frame()
    rations.spend(B, 10)
    assert watched() == {A, B}
    rations.spend(A, 3)  # its allowance has begun again
    assert watched() == {A, B}
    rations.spend(B, 1)
    assert watched() == {A}


def test_a_place_that_is_dropped_while_it_rests_does_not_come_back():
    rations, watched = rationed(income=1, savings=0, allowance=0)
    rations.spend(A)
    rations.drop(A)
    assert frames_until_back(rations, watched, A) is None


def test_many_sites_are_watched_at_once_and_those_past_the_rom_are_left_out():
    board = machine_for("org 0x7000 | db 1").board
    assert site_at(board.slots.windows, 0x6123) == ("cartridge", 0x2123)
    watch, end = board.watch.execute(print), board.cartridge.chip.count * 0x2000
    watch_all(board, watch, [("cartridge", 0x2123), ("cartridge", end), ("ram", 0xE005)])
    marked = {bank: [at for at, on in enumerate(mask) if on] for bank, mask in watch.masks.items()}
    assert marked == {board.slots.windows[3]: [0x123], board.slots.windows[7]: [5]}
