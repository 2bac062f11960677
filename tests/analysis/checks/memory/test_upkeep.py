"""What the checks of RAM, banks and the work area watch, and when they stop."""

from unittest.mock import Mock

import pytest

from msxbench.analysis.checks.memory.past import RecentPast
from msxbench.analysis.checks.memory.ram import UnwrittenRam
from msxbench.analysis.checks.memory.rations import Budget, Rations, source_site
from msxbench.analysis.checks.memory.unchosen import UnchosenBanks
from msxbench.analysis.checks.memory.work_area import WorkAreaWrites
from msxbench.isa import decode
from tests.analysis.checks.running import checker_of, found, holds, machine_for, part
from tests.sources import build


def attached(check_class, text="", until=0x4011, **options):
    """The check, on a machine that has got to `until`."""
    machine = machine_for(f"di | {text}", **options)
    check = part(checker_of([check_class], machine), check_class)
    machine.run_until(until)
    return check


def instruction(text, address=0x4011):
    return decode(build(f" org {address}\n {text}").data, address)


def test_ram_is_filled_up_to_both_ends_of_memory_and_across_banks():
    machine = machine_for("")
    ram = part(checker_of([UnwrittenRam], machine), UnwrittenRam)
    banks = ram._windows = machine.board.ram.banks
    ram._fill(-5, 2)
    ram._fill(0xDFFE, 0xE001)
    ram._fill(0xFFFF, 0x10005)
    expected = {(banks[0], 0, 2), (banks[6], 0x1FFE, 2), (banks[7], 0, 1), (banks[7], 0x1FFF, 1)}
    assert ram._loaded == expected


def test_the_stack_of_the_bios_ends_128_bytes_above_sp():
    ram = attached(UnwrittenRam)
    ram.machine.memory[0xD07E:0xD080] = b"\0\0"
    ram.machine.memory[0xCF7F:0xCF81] = b"\0\0"
    ram.program_starts(0xD000)
    places = 0xCF7F, 0xCF80, 0xD000, 0xD07D, 0xD080
    assert [ram.bits(at) for at in places] == [0, 0xFF, 0, 0, 0xFF]


def test_a_first_write_is_not_in_vain_even_at_address_0():
    ram = attached(UnwrittenRam)
    ram._windows, ram._in_vain = ram.board.ram.banks, Mock()
    ram._write(0, 1)
    assert (ram._in_vain.called, ram.was_written(0)) == (False, False)
    ram._write(0, 1)
    assert (ram._in_vain.called, ram.was_written(0)) == (True, True)


def test_a_state_has_whole_banks_and_ends_the_store_under_way():
    ram = attached(UnwrittenRam)
    ram.storing[0xC000] = 1
    for bits in b"\0" * 0x1FFF, [0] * 0x2000:
        with pytest.raises(ValueError, match=r"^a bank of the checker's RAM is not 8 KB$"):
            ram.load({"started": True, "banks": {"0": bits}})
    assert ram.storing == {}


def test_rations_reach_every_watch_and_ram_goes_by_its_address_in_the_source():
    board = machine_for("").board
    watches, bank = [board.watch.read(print), board.watch.write(print)], board.chips["ram"][0]
    rations = Rations(watches, Budget(income=1, savings=0, allowance=0))
    rations.add(("ram", 5))
    assert [watch.looks_at(bank, 5) for watch in watches] == [True, True]
    assert source_site([bank] * 8, 0xE005) == ("ram", 0xE005)


def test_a_bank_is_no_longer_watched_after_2000_reads_in_another_window():
    banks = attached(UnchosenBanks, mapper="ascii8")
    first = banks.board.cartridge.chip[0]
    banks._patience = 1
    banks._read(0x4000, 0)
    assert banks.save() == {"windows": [4, 5]} and banks._writes.looks_at(first, 0)
    banks._read(0x4000, 0)
    assert banks.save() == {"windows": []} and not banks._writes.looks_at(first, 0)
    assert attached(UnchosenBanks).save() == {"windows": []}  # it has no mapper


def test_an_unchosen_bank_is_reported_once_and_not_for_a_read_from_the_work_area():
    def unchosen(pc):
        text = "call 0x138 | and 0xCF | or 0x10 | call 0x13B | here: | nop"
        banks = attached(UnchosenBanks, text, until="here", mapper="ascii8")
        banks._cpu["pc"] = pc
        banks._read(0x8100, 0)
        return banks.save()["windows"], len(banks.findings.by_key)

    holds(unchosen, {0xF37F: ([5], 1), 0xF380: ([4, 5], 0)})


def test_variables_that_reach_the_end_of_memory_have_all_the_work_area_watched():
    def is_watched(size):
        text = f"ld (0xFCA0),a || ram 0xF370 | ds 16 | endram | ram 0xF380 | ds {size} | endram"
        return len(found([WorkAreaWrites], text))

    holds(is_watched, {0x920: 0, 0x921: 1, 0xC80: 1})


def test_the_past_begins_at_a_state_of_that_very_cycle_and_with_the_keys_of_that_cycle():
    past, keys = attached(RecentPast), frozenset("a")
    past._twin = twin = Mock(setup=past._system.setup, run=lambda cycle: None)
    past._states, past._keys = [(10, "older"), (20, "newer")], [(20, keys)]
    twin.board.cpu.time = 20
    past.twin_at(20)
    twin.load.assert_called_once_with("newer")
    past.run(twin, 21)
    assert twin.board.keys == keys


def test_a_site_is_in_the_bank_of_its_window_and_a_debt_leaves_no_savings():
    board = machine_for("").board
    assert source_site([board.chips["bios"][0]] * 7 + [board.ram.banks[0]], 0xE005)[0] == "ram"
    watch, site = board.watch.execute(print), ("ram", 5)
    rations = Rations([watch], Budget(income=1, savings=-9, allowance=0))
    rations.add(site)
    rations.next_frame()
    rations.spend(site)
    assert not watch.looks_at(board.chips["ram"][0], 5)
