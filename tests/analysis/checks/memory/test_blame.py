"""Which instruction is to blame for a broken header, a lost write or a use of garbage."""

from types import SimpleNamespace
from unittest.mock import MagicMock, Mock

from msxbench.analysis.checks.memory import headers
from msxbench.analysis.checks.memory.garbage import Use
from msxbench.analysis.checks.memory.headers import BrokenHeaders, OpenCall
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.analysis.checks.memory.uninitialised import Origin, UninitialisedReads
from msxbench.isa import decode
from tests.analysis.checks.memory.test_upkeep import attached
from tests.analysis.checks.running import found, holds
from tests.sources import build

SP, NOW = 0xE000, 1000  # after the routine has returned


def instruction(text, address=0x4011):
    return decode(build(f" org {address}\n {text}").data, address)


def test_the_culprit_is_the_last_instruction_of_the_routine_that_found_the_registers_whole(
    monkeypatch,
):
    monkeypatch.setattr(headers, "as_bits", int)
    check, twin = attached(BrokenHeaders), MagicMock()
    cpu = twin.board.cpu
    check._cpu = Mock(sp=SP, now=lambda: NOW)

    def here():
        cycle = cpu.now()
        return SimpleNamespace(windows=(), _replace=lambda windows: cycle)

    monkeypatch.setattr(headers, "StackReader", lambda places: Mock(here=here))

    def culprit(*steps):
        """A step is SP, the cycle and the registers; or only SP, for an interrupt."""

        def run(twin, now):
            for sp, *step in steps:
                cpu.sp = sp
                if step:
                    cpu.now.return_value, cpu.state = step
                event = cpu.tracing.before_step if step else cpu.on_interrupt
                event.subscribe.call_args.args[0]()

        cpu.state, cpu.after_prefix = 0, False
        check._past = Mock(twin_at=lambda cycle: twin, run=run)
        return check._culprit(OpenCall(Mock(label=Mock(address=0x4010)), 0, 0, 0, 0), 1)

    first, inside = (SP - 2, 10, 0), SP - 2
    holds(culprit, {
        (first, (inside, 20, 0), (inside, 30, 1)): 20,
        # SP above the return address, long before the end: it has left in another way.
        (first, (SP - 1, 959, 1)): 10, (first, (SP, 959, 1)): None, (first, (SP, 960, 1)): 10,
        (first, (SP + 61, 959, 1)): None, (first, (SP + 62, 959, 1)): 10,
        (first, (inside,), (inside - 2, 20, 0)): None,
        (first, (inside,), (inside - 2, 20, 0), (inside, 30, 0)): 30,
    })  # fmt: skip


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
