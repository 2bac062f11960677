"""What a read of unwritten RAM leads to, and what is forgotten of it."""

from unittest.mock import Mock, call

from msxbench.analysis.checks.memory.garbage import Use
from msxbench.analysis.checks.memory.uninitialised import Origin, UninitialisedReads
from tests.analysis.checks.memory.test_upkeep import attached, instruction
from tests.analysis.checks.running import found, holds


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


def test_what_a_use_of_garbage_leads_to():
    def effects(use, finding="finding", damage=None, text="inc (hl)", is_own=True):
        reads = attached(UninitialisedReads)
        reads._cpu["hl"], reads.ram.storing[5] = 0xD000, 1
        reads.findings, reads._blame = Mock(damage=damage), lambda *arguments: finding
        other = Origin(reads.inspector.here(), 0xD001)
        reads._garbage = Mock(apply=lambda _, origin: (use, origin if is_own else other))
        reads._apply(instruction(text))
        assert reads._garbage.clear.called and reads.ram.storing == {}
        return [name for name, _, _ in reads.findings.mock_calls], len(reads._guilty)

    adding = Use.ARITHMETIC
    holds(effects, {
        adding: ([], 1), (adding, None): ([], 1), (adding, "finding", "damage"): ([], 1),
        (adding, None, "damage"): ([], 0), (adding, "finding", None, "inc (hl)", False): ([], 0),
        Use.ADDRESS: (["gives_bad_pointer"], 1),
        (Use.ADDRESS, "finding", None, "jp (hl)", False): (["gives_bad_pointer", "does_damage"], 0),
        (Use.DECISION, "finding", None, "jr z,$", False): ([], 0),
    })  # fmt: skip


def test_a_chase_looks_at_no_step_of_a_halt_or_after_a_prefix_or_without_garbage():
    reads = attached(UninitialisedReads)

    def looks(garbage, after_prefix, halted):
        reads._garbage, reads._apply = garbage, Mock()
        reads._cpu = Mock(after_prefix=after_prefix, halted=halted, pc=0x4011)
        reads._before_step()
        return reads._apply.called

    holds(looks, {(1, 0, 0): True, (0, 0, 0): False, (1, 1, 0): False, (1, 0, 1): False})


def test_only_the_128_bytes_of_the_sprite_table_can_be_unseen():
    reads, layout = attached(UninitialisedReads), Mock(sprite_attribute_table=8)
    layout.sprite_terminator = 208

    def is_unseen(address):
        reads._vdp = Mock(layout=layout, address=address, vram=bytes([208]) * 200)
        return reads._is_unseen(instruction("out (0x98),a"))

    holds(is_unseen, {7: False, 8: False, 9: True, 135: True, 136: False})


def test_an_unwritten_byte_is_named_by_its_equ_and_by_no_label_that_it_only_follows():
    def what(address):
        rest = "|| lives equ 0xD000 | ram | score: | ds 2 | endram"
        [finding] = found([UninitialisedReads], f"ld a,({address}) | inc a {rest}")
        return finding.message.removeprefix("nothing has written ").partition(",")[0]

    holds(what, {"lives": "lives (D000h)", "score+1": "score+1 (C001h)", "score+2": "C002h"})


def test_noise_where_a_table_of_the_rom_should_be_is_a_wrong_bank():
    def names(ignore):
        text = "ld hl,0x8000 | inc (hl) || org 0x8000 | high: | db 1,2"
        return [finding.name for finding in found([UninitialisedReads], text, ignore=ignore)]

    holds(names, {"overrun": ["wrong-bank"], "wrong-bank": ["uninitialised-read"]})


def test_a_variable_that_is_an_equ_starts_at_its_first_byte():
    text = "ld hl,shots | ld hl,lives || shots equ 0xD000 | lives equ 0xD004"
    reads = attached(UninitialisedReads, text)
    causes = [reads._variable_at(reads.places.locate(at)) for at in (0xCFFF, 0xD003, 0xD004)]
    assert causes == [0xCFFF, 0xD000, 0xD004]
