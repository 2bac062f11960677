"""What the checks of memory forget, stop watching and save their effort on."""

from unittest.mock import Mock, call

import pytest

from msxbench.analysis.checks.memory.headers import BrokenHeaders, OpenCall
from msxbench.analysis.checks.memory.ram import UnwrittenRam
from msxbench.analysis.checks.memory.rations import Budget, Rations, source_site
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.analysis.checks.memory.stack import StackGrowth
from msxbench.analysis.checks.memory.unchosen import UnchosenBanks
from msxbench.analysis.checks.memory.uninitialised import UninitialisedReads
from msxbench.analysis.checks.memory.work_area import WorkAreaWrites
from msxbench.hardware.cpu.registers import as_bits
from msxbench.runtime.contracts.bits import mask_of
from msxbench.runtime.contracts.proof import Outlook
from tests.analysis.checks.running import checker_of, found, holds, machine_for, part

STEP = "call step | back: | nop || ; clobbers: af | step: | ret"


def attached(check_class, text="", until=0x4011, **options):
    """The check, on a machine that has got to `until`."""
    machine = machine_for(f"di | {text}", **options)
    check = part(checker_of([check_class], machine), check_class)
    machine.run_until(until)
    return check


def test_a_new_frame_a_call_from_python_and_clearing_each_begin_something_afresh():
    def effects(event):
        check, told = attached(BrokenHeaders, STEP), Mock()
        check._inputs, check._rations = told.inputs, told.rations
        if event == "call":
            check.machine.system.on_call.emit("step", 1, False)
        else:
            getattr(check, event)()
        return told.mock_calls

    stop, turn = call.inputs.stop(), call.rations.next_frame()
    holds(effects, {"end_of_frame": [turn], "forget": [stop], "call": [stop, turn]})


def test_a_suspect_routine_pays_for_every_sixteenth_call():
    check = attached(BrokenHeaders, STEP)
    check._rations, paid = Mock(), []
    for calls in range(1, 34):
        check._rations.spend = lambda site, calls=calls: paid.append(calls)
        check._spend(("ram", 0), Mock(outlook=Outlook.MAY_BREAK))
    assert paid == [16, 32]


def test_the_second_registers_may_change_only_in_a_call_that_was_interrupted():
    def reported(interrupts):
        check = attached(BrokenHeaders, STEP)
        [header], changed = check._headers.values(), mask_of(["bc'", "d"])
        before = as_bits(check._cpu.state) ^ changed
        check._under_way[check._cpu.sp] = [OpenCall(header, before, 0, 0x4014, 0)]
        check._report, check._interrupts = Mock(), 0
        for _ in range(interrupts):
            check._interrupt()
        check._return(0x4014)
        assert check._interrupts == interrupts
        return check._report.call_args.args[1]

    holds(reported, {0: mask_of(["bc'", "d"]), 1: mask_of(["d"])})


def test_a_place_of_return_stays_watched_while_a_call_is_under_way():
    check = attached(BrokenHeaders, STEP, until="step")
    check._enter(check._cpu.pc)
    check._return(0x4014)  # with another SP
    assert check._watched == {("cartridge", 0x14)}
    assert check._returns.looks_at(check._windows[2], 0x14)


def test_a_routine_that_is_copied_to_ram_is_held_to_its_header():
    copy = "ld hl,image | ld de,0xC000 | ld bc,2 | ldir | call step"
    image = "image: | phase 0xC000 | ; clobbers: af | step: | inc c | ret | dephase"
    [finding] = found([BrokenHeaders], f"{copy} || {image}")
    assert finding.message.startswith("step changes c,")


def test_no_call_is_followed_once_the_program_has_crashed():
    check = attached(BrokenHeaders, STEP)
    check.findings.is_open = False
    check._enter(check.machine.program.symbols["step"])
    assert check._calls == {}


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


def test_a_stack_that_starts_at_0_has_its_top_at_the_end_of_memory():
    def lowest(event, sp):
        stacks = attached(StackGrowth, "im 2 | ei | here: | nop", until="here")
        stacks._lowest, stacks._cpu["sp"], stacks._grow = {0x10000: 0x10000}, sp, Mock()
        if event == "frame":
            stacks.end_of_frame()
        else:
            stacks._write(event, 0)
        grown = [(*one.args[:2], one.kwargs["pushed"]) for one in stacks._grow.mock_calls]
        return list(stacks._lowest), grown

    top = 0x10000
    holds(lowest, {
        ("frame", 0): ([top], []), ("frame", 0xFFF0): ([top], [(top, 0xFFF0, False)]),
        (0xFFFE, 0): ([top], [(top, 0xFFFE, True)]), (0xFFFD, 0): ([top], []),
        (0xFFF8, 0xFFF8): ([top], []),
    })  # fmt: skip


def test_a_stack_is_in_ram_if_the_byte_below_its_top_is():
    def is_in_ram(top):
        check = attached(StackGrowth, f"ld sp,{top} | here: | nop", until="here")
        return check._last_load is None

    holds(is_in_ram, {0: True, 1: False, 0x8000: False, 0x8001: True})


def test_growing_judges_only_the_new_bytes_and_an_overflow_goes_on_doing_damage():
    stacks = attached(StackGrowth)
    stacks._lowest, stacks._judge = {0xD000: 0xCFFE}, Mock(return_value="")
    stacks._add, stacks.findings = Mock(), Mock()
    stacks._grow(0xD000, 0xCFFC, None, True)
    assert [one.args[1] for one in stacks._judge.mock_calls] == [0xCFFD, 0xCFFC]
    assert [one.args[1] for one in stacks._add.mock_calls] == [0xCFF4, 0xCFF5]
    stacks._judge.return_value = "overflow"
    for low in 0xCFFA, 0xCFF8:
        stacks._grow(0xD000, low, None, True)
    assert stacks.findings.does_damage.mock_calls == [call(stacks.findings.add())] * 2


def test_each_lost_push_does_damage():
    stacks = attached(StackGrowth)
    stacks.left_ram(0x7000)
    for _ in range(2):
        stacks.board.vdp.frame += 2
        stacks.left_ram(0x7000)
    assert stacks.findings.damage.count == 3


def test_at_most_256_bytes_are_suspects_and_a_state_has_none():
    stacks = attached(StackGrowth)
    stacks._was_assigned = lambda address, top: True
    for address in range(0xD000, 0xD101):
        stacks._judge(0xE000, address, None, True)
    assert list(stacks._suspects) == [*range(0xD000, 0xD100)]
    assert not stacks._as_variable(0xD000)  # by no instruction, so by an interrupt
    stacks._alibis[0xD001] = 500
    assert not stacks._as_variable(0xD001) and 0xD001 not in stacks._suspects
    stacks.load(None)
    assert stacks._suspects == {}


def test_a_byte_of_another_stack_or_of_a_cleared_block_is_no_variable():
    stacks = attached(StackGrowth)
    stacks.machine.memory[0xD000:0xD020] = bytes(range(16)) + bytes(15) + b"\1"
    stacks._lowest = {0xD008: 0xD004}
    holds(lambda address: stacks._was_assigned(address, 0xE000), {
        0xD003: True, 0xD004: False, 0xD007: False, 0xD008: True,
        0xD016: True, 0xD017: False, 0xD01E: False, 0xD01F: True,
    })  # fmt: skip


def test_clearing_forgets_the_chase_the_guilty_and_the_effort():
    reads = attached(UninitialisedReads, "ld hl,0xD000 | ld c,(hl) | here: | nop", until="here")
    reads._guilty[1, 0] = None
    assert reads._chase and reads._garbage and reads._effort
    reads.forget()
    assert not (reads._chase or reads._garbage or reads._effort or reads._guilty)


def test_a_read_is_passed_over_during_a_chase_and_believed_in_the_work_area():
    def outcome(pc, chase=()):
        reads = attached(UninitialisedReads)
        reads._chase, reads._cpu["pc"], reads.ram = list(chase), pc, Mock()
        reads._read(0xD000)
        return reads.ram.mock_calls

    holds(outcome, {0xF380: [call.set_bits(0xD000, 0)], 0xF37F: [], (0xF380, "chase"): []})


def test_running_into_unwritten_ram_ends_a_chase():
    reads = attached(UninitialisedReads, "ld hl,0xD000 | ld c,(hl) | here: | nop", until="here")
    reads._read(reads._cpu.pc)
    assert reads._chase == []


def test_a_read_of_the_users_is_one_whoever_calls_and_one_of_the_bios_goes_by_its_caller():
    reads = attached(UninitialisedReads, "ld hl,0x1234 | push hl | here: | nop", until="here")
    assert (reads._key(0x4011), reads._key(0x005C)) == ((0x4011, 0), (0x005C, 0x1234))
    reads._guilty[0x4011, 0] = None
    assert (reads._known_key(0x4011), reads._known_key(0x5C)) == ((0x4011, 0), (0x5C, 0x1234))


def test_a_test_for_ram_makes_its_byte_written():
    probe = "ld hl,0xD000 | ld a,(hl) | here: | cpl | ld (hl),a | cp (hl)"
    assert attached(UninitialisedReads, probe, until="here").ram.bits(0xD000) == 0


def test_a_byte_that_is_sent_twice_in_a_frame_is_of_one_buffer():
    reads = attached(UninitialisedReads)
    assert [reads._upload(0xD000, group) for group in "ab"] == ["a", "a"]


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


def test_a_write_to_rom_from_the_work_area_is_the_bios_at_work():
    def count(pc):
        writes = attached(RomWrites)
        writes._cpu["pc"] = pc
        writes._write(0x4000, 1)
        return len(writes.findings.by_key)

    holds(count, {0xF37F: 1, 0xF380: 0})


def test_only_3fh_at_9000h_switches_an_scc_on():
    def seeks(address, value):
        writes = attached(RomWrites)
        writes._write(address, value)
        return writes._seeks_scc

    holds(seeks, {(0x9000, 0x3F): True, (0x9000, 0x3E): False, (0x9001, 0x3F): False})


def test_code_without_source_is_looked_for_from_the_start_and_with_no_picture():
    writes, run = attached(RomWrites), Mock()
    writes._if_code = {0x200: Mock(cycle=50), 0x300: Mock(cycle=70)}
    writes.after_run(run)
    run.machine_at.assert_called_once_with(0)
    run.machine_at().advance.assert_called_once_with(cycle=70, picture=False)


def test_variables_that_reach_the_end_of_memory_have_all_the_work_area_watched():
    def is_watched(size):
        text = f"ld (0xFCA0),a || ram 0xF370 | ds 16 | endram | ram 0xF380 | ds {size} | endram"
        return len(found([WorkAreaWrites], text))

    holds(is_watched, {0x920: 0, 0x921: 1, 0xC80: 1})
