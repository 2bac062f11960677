"""The edges of what makes a write to ROM deliberate."""

from unittest.mock import Mock

from msxbench.analysis.checks.memory.rom_writes import RomWrites
from tests.analysis.checks.memory.test_upkeep import attached, instruction
from tests.analysis.checks.running import holds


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


def test_a_value_is_constant_if_the_instruction_before_has_that_very_value():
    def is_constant(text, value):
        writes = attached(RomWrites, f"jr idle | {text} | store: | ld (0x4400),a")
        store = writes.inspector.decode(writes.machine.program.symbols["store"])
        return writes._is_constant(store, value)

    holds(is_constant, {
        ("ld a,7", 7): True, ("ld a,7", 8): False, ("ld a,7", 0x3E): False, ("ld a,b", 0x78): False,
        ("ld a,(0x7FFF)", 0): True, ("ld a,(0xC000)", 0): False,
    })  # fmt: skip


def test_a_jump_of_two_bytes_can_be_wrecked_and_one_of_one_byte_has_no_operand():
    def wrecked(text):
        writes = attached(RomWrites, f"jr idle | {text} | nop", bare=True)
        return writes._wrecked_instructions(instruction("inc (hl)"), 0x4014, 0)

    holds(wrecked, {"jr $": [0x4013], "rst 0x38": []})


def test_a_write_to_either_of_the_two_bytes_below_sp_is_a_push_unless_it_is_a_load():
    def outcome(below, text="inc (hl)"):
        writes = attached(RomWrites, f"ld hl,0x4300 | jr here | {text} | here:", until="here")
        writes._cpu["sp"], writes.need, writes._report_write = 0x4300 + below, Mock(), Mock()
        writes._write(0x4300, 1)
        return writes.need.called, writes._report_write.called

    push, store = (True, False), (False, True)
    holds(outcome, {0: store, 1: push, 2: push, 3: store, (2, "ld (hl),a"): store})


def test_a_place_without_source_is_looked_at_for_code_only_at_its_first_write():
    writes = attached(RomWrites, bare=True)
    store, where = instruction("ld (hl),0"), writes.places.locate(0x4300)
    writes._report_write(store, where, 0)
    assert list(writes._if_code) == [0x300]
    writes._if_code.clear()
    writes._report_write(store, where, 0)
    assert writes._if_code == {}


def test_all_of_the_rom_is_watched_and_no_scc_is_assumed():
    writes = attached(RomWrites, "ld (0),a | here:", until="here")
    assert (len(writes.findings.by_key), writes._seeks_scc) == (1, False)


def test_only_a_number_that_is_stored_is_a_constant():
    writes = attached(RomWrites)
    stores = "ld (hl),5", "ld (ix+1),5", "inc (hl)"
    assert [writes._is_constant(instruction(text), 5) for text in stores] == [True, True, False]


def test_a_write_that_reaches_ram_is_not_lost():
    writes = attached(RomWrites)
    writes._write(0xD000, 1)
    assert writes.findings.by_key == {}
