"""What a routine puts back between calls, and what its stand-ins do to memory."""

import copy

import pytest

from msxbench import Machine, RunError
from msxbench.datatypes import BYTE, CType, Signature
from msxbench.errors import UnknownName, UsageError
from msxbench.runtime.calls import function_sweeps, functions
from msxbench.runtime.calls.rerun import Rerun
from tests.runtime.declared import INT8, POINTER, declaring
from tests.sources import cartridge, lines

SOURCE = lines(
    """jr start | peek: | ld a,(hl) | ret | store: | inc (hl) | ret | nothing: | ret
    calls: | call nothing | ld a,(0xD000) | ret | swap: | ex de,hl | ret
    vram: | ld a,(hl) | in a,(0x98) | ret | slow: | ld b,0 | djnz $ | ret
    bank 4,0x6000 | four: | db 4 | far: | ld a,9 | ret"""
)


@pytest.fixture
def m():
    machine = Machine(cartridge(SOURCE, "ascii8"), model="msx1", contracts=False)
    machine.run_until("start")
    machine.vram[0:4] = b"\1\2\3\4"
    machine.board.ports.writers[0x99](0)
    machine.board.ports.writers[0x99](0)
    return machine


def test_registers_must_exist_and_not_overlap(m):
    for _ in range(2):
        with pytest.raises(UsageError, match="'h' and 'hl' overlap"):
            m.call("nothing", h=1, hl=2)
    with pytest.raises(UnknownName, match="register"):
        m.call("nothing", pc=1)


def test_a_result_has_all_of_memory(m):
    expected = bytearray(bytes(m.memory))
    expected[0xD000] = 0
    expected[m.registers.sp - 2 : m.registers.sp] = b"\xfe\xff"
    assert bytes(m.routine("store")(hl=0xD000).memory) == expected


def test_only_ram_outside_the_stretch_that_is_put_back_is_watched(m):
    store, sp = m.routine("store"), m.registers.sp
    store(hl=0xDFC1)
    watched = {}
    for window in 6, 7:
        mask = store._write_watch.masks[store.system.board.slots.windows[window]]
        watched |= {window * 0x2000 + offset: mask[offset] for offset in range(0x2000)}
    first, stop = 0xDFC0, -(-(sp - 2) // 64) * 64
    assert [at for at, is_watched in watched.items() if not is_watched] == list(range(first, stop))


def test_contents_that_reach_over_the_end_of_the_stretch_are_put_back(m):
    peek = m.routine("peek")
    peek(memory={0xD000: 1})
    stop = peek._repeater.stop
    peek(memory={stop - 1: [7, 8]})
    assert peek(hl=stop).a == m.memory[stop] != 8


def test_chips_are_put_back_in_sweeps_and_for_other_banks(m):
    vram = m.routine("vram")
    assert vram.sweep(b=range(3)).a.tolist() == [1, 1, 1]
    assert [vram(hl=label).a for label in (0, "four", 0)] == [1, 1, 1]
    assert vram.last_call().interrupts is False
    assert m.routine("far")().a == 9


def test_a_call_just_before_the_end_of_a_frame_ends_that_frame(m):
    m.advance(cycle=m.board.vdp.next_event - 100)
    event = m.board.vdp.next_event
    m.memory[0xD000] = bytes(40) + b"\xc9"
    routine = m.routine(0xD000)
    assert (routine().cycles, routine.used_chips) == (211, True)
    m.call(0xD000)
    assert m.board.vdp.next_event > event


def test_a_stand_in_sees_its_own_writes_and_a_rerun_has_them_without_asking_again(m):
    seen = []

    def nothing(memory):
        memory[0xD000] = 5
        seen.append(memory[0xD000])

    m.replace("nothing", nothing)
    routine = m.routine("calls")
    answers = routine.system.tape.record()
    assert routine().a == 5
    rerun, call = Rerun(routine.system), routine.last_call()._replace(answers=answers)
    for again in rerun, Rerun(rerun.system):
        again.begin(call)
        again.finish(call)
        assert again.system.board.cpu["a"] == 5
    assert seen == [5]


def test_the_bios_starts_with_the_real_port():
    m = Machine(cartridge(SOURCE, "ascii8"), model="msx1")
    m.replace_port(0x99, write=lambda value: None)
    m.run_until("start")
    assert m.board.vdp.display_enabled


def test_a_rerun_takes_an_interrupt_that_waits_right_after_ei():
    m = Machine(cartridge(lines("di | jr $ | go: | ei | halt | di | halt")), model="msx1")
    m.run_frames(5)
    m.board.cpu["pc"] = m.program.symbols["go"]
    rerun = Rerun(m.system)
    rerun.system.load(m.system.save())
    steps = list(rerun.steps(m.cycles + 23))
    assert [step.next_pc for step in steps] == [0x4014, 0x4015, 0x38]
    rerun.system.load(m.system.save())
    assert len(list(rerun.steps(m.cycles + 100, interrupts=False))) == 2


def test_a_symbol_without_a_bank_is_called_where_no_bank_is_in_doubt(tmp_path):
    (tmp_path / "a.rom").write_bytes(cartridge(SOURCE, "ascii8").data)
    (tmp_path / "a.sym").write_text("high: equ 0A010h\nvariable: equ 0C000h\n")
    m = Machine(tmp_path / "a.rom", mapper="ascii8", model="msx1", contracts=False)
    for _ in range(2):
        assert m.call("variable", memory={0xC000: 0xC9}).cycles == 11
    m.board.slots.page_in(m.board.slots.devices[3], 2)
    m.memory[0xA010] = 0xC9
    assert m.call("high").cycles == 11
    with pytest.raises(UsageError, match="does not say which bank 'high' is in"):
        Machine(m.program, mapper="ascii8", model="msx1").call("high")


@pytest.fixture
def declared():
    word = CType("int", 2, signed=True)
    return declaring(
        cartridge(SOURCE, "ascii8"),
        swap=Signature({"x": word}, word, 1),
        nothing=Signature({"p": POINTER, "q": POINTER}, word, 1),
        peek=Signature({"p": POINTER}, BYTE, 1),
        store=Signature({"x": INT8}, BYTE, 1),
    )


def test_signed_words_are_swept(declared, monkeypatch):
    swap = Machine(declared, model="msx1").routine("swap")
    assert swap.sweep([-32768, -1, 32767]).value.tolist() == [-32768, -1, 32767]
    monkeypatch.setattr(function_sweeps, "MOST_CALLS", 3)
    assert len(swap.sweep(iter(range(9)))) == 4  # one too many, which a real limit then refuses


def test_buffers_lie_one_after_another_on_the_programs_own_stack(declared, monkeypatch):
    m = Machine(copy.copy(declared), model="msx1")
    result = m.call("nothing", b"ab", b"cd")
    assert result.memory.read(m.registers.sp - 6, 6) == b"ab\0cd\0"
    assert result.de == m.registers.sp - 3
    m.board.slots.page_in(m.board.slots.devices[3], 2)
    m.board.cpu["sp"] = 0xC000
    assert m.call("peek", bytes(100)).value == 0
    m.board.cpu["sp"] = 0xC001
    with pytest.raises(UsageError, match="the stack has 1 free"):
        m.call("peek", bytes(100))
    monkeypatch.setattr(functions, "MOST_VARIANTS", 3)
    peek = Machine(declared, model="msx1").routine("peek")
    for size in 1, 100:
        peek(bytes(size))
    assert list(peek._by_room) == [64, 128]


def test_a_variant_is_made_from_the_first_state_and_leaves_the_routine_whole(m):
    store = m.routine("store")
    store(hl=0xD000)
    assert store(hl="four").memory[0xD000] == 255
    assert store(hl=0xD001).sp == m.registers.sp


def test_a_short_routine_cannot_run_past_its_most_cycles(m):
    m.memory[0xD000] = bytes(20) + b"\xc9"
    assert m.routine(0xD000, 111)().cycles == 111
    with pytest.raises(RunError, match="did not return"):
        m.routine(0xD000, 110)()


def test_a_swept_address_is_a_byte_from_minus_128_to_255(m):
    peek = m.routine("peek")
    for values, high in (range(-128, 0), 255), (range(-129, 1), 0), (range(256, 0, -1), 0):
        assert peek.sweep(hl=0xD001, memory={0xD000: values}).a[-1] == high


def test_a_program_without_main_starts_as_any_other(declared):
    in_c = copy.copy(declared)
    in_c.sources = {"main.c": ()}
    assert Machine(in_c, model="msx1").call("swap", 5).value == 5
