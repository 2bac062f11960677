"""What is taken for a program, what it is found to need, and what is refused."""

import struct

import pytest

from msxbench import Machine, MsxbenchError, Unsupported
from msxbench.errors import UsageError
from tests.sources import build, cartridge, lines, machine
from tools.openmsx import CBIOS

MARK = bytes.fromhex("3e5a3200e018fe")  # ld a,5Ah; ld (E000h),a; jr $


def header(address):
    return b"AB" + struct.pack("<H", address) + bytes(12)


def bload(start, body):
    return struct.pack("<BHHH", 0xFE, start, start + len(body) - 1, start) + body


def has_run(m):
    m.run_frames(5)
    return m.memory[0xE000] == 0x5A


@pytest.mark.parametrize("model", ["msx1", "msx2"])
@pytest.mark.parametrize(
    ("before", "address", "kilobytes"),
    [
        (0, 0x4010, 8),
        (0, 0x4010, 16),
        (0, 0x8010, 16),
        (0, 0x4010, 32),
        (16, 0x4010, 48),
        (16, 0x4010, 64),
    ],
)
def test_plain_cartridges_of_every_size_start(model, before, address, kilobytes):
    rom = (bytes(before * 1024) + header(address) + MARK).ljust(kilobytes * 1024, b"\xff")
    assert has_run(Machine(rom, model=model))


def test_a_rom_of_64_kb_with_its_header_first_starts():
    assert has_run(Machine((header(0x4010) + MARK).ljust(0x10000, b"\xff")))


@pytest.mark.parametrize("slot", [1, 2, "1-2", "2-3"])
def test_a_cartridge_starts_from_any_slot(slot):
    assert has_run(Machine((header(0x4010) + MARK).ljust(0x4000), slot=slot))


@pytest.mark.parametrize("start", [0x8000, 0xBFFD, 0xC000])
def test_a_bload_file_is_loaded_and_started(start):
    assert has_run(Machine(bload(start, MARK)))


@pytest.mark.needs("openmsx")
@pytest.mark.parametrize("model", ["msx1", "msx2"])
def test_another_bios_starts_a_bload_file_too(model):
    m = Machine(bload(0x9000, MARK), bios=CBIOS, model=model)
    m.run_until(0x9000)
    assert has_run(m)


@pytest.mark.parametrize(
    ("mapper", "registers"),
    [
        ("konami", [0x6000, 0x8000, 0xA000]),
        ("konami-scc", [0x7000, 0x9000, 0xB000]),
        ("ascii8", [0x6800, 0x7000, 0x7800]),
        ("ascii16", [0x6000, 0x7000]),
    ],
)
def test_the_mapper_is_found_from_the_registers_that_are_written(mapper, registers):
    code = b"".join(b"\x3e\x01\x32" + struct.pack("<H", register) for register in registers)
    assert Machine((header(0x4010) + MARK + code).ljust(0x20000)).mapper == mapper


@pytest.mark.parametrize(
    ("code", "model"),
    [
        ("ld a,2 | call 0x5F", "msx1"),
        ("ld a,5 | call 0x5F", "msx2"),
        ("ld a,(0x2D) | or a | jr z,$ | add a,4 | ld hl,0x5F | push bc | jp (hl)", "msx2"),
        ("xor a | out (0x9A),a | out (0x9A),a", "msx1"),  # a palette, if there is one
    ],
)
def test_the_model_is_found_from_what_the_program_shows(code, model):
    source = lines(f"ld bc,done | {code} | done: | jr done")
    assert Machine(cartridge(source).data).model == model


def test_a_program_that_asks_for_an_msx2_in_words_gets_one():
    source = """ld a,(0x2D) | or a | jr nz,$ | ld hl,text
        next: | ld a,(hl) | or a | jr z,$ | call 0xA2 | inc hl | jr next
        text: | db "Needs an MSX2",0"""
    assert Machine(cartridge(lines(source)).data).model == "msx2"


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        (b"hello" * 4000, {}, "no cartridge: it has no 'AB' header"),
        (b"AB", {}, "truncated"),
        (header(0x5000) + bytes(100), {}, "truncated: it starts at 5000h"),
        (header(0x6F00).ljust(0x2000), {}, "truncated: it starts at 6F00h"),
        (header(0).ljust(0x4000, b"\0"), {}, "no start address"),
        ((header(0)[:8] + b"\x10\x80").ljust(0x4000, b"\0"), {}, "BASIC"),
        (header(0x4010).ljust(0x20000), {"mapper": "plain"}, "at most 64 KB"),
        (header(0x4010).ljust(0x400000), {"mapper": "ascii8"}, "at most 2048 KB"),
        (bload(0x9000, bytes(100))[:50], {}, "truncated"),
        (bload(0, bytes(100)), {}, "no BLOAD program"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_run_is_refused_with_the_reason(data, options, reason):
    with pytest.raises(MsxbenchError, match=reason):
        Machine(data, **options)


@pytest.mark.parametrize("code", [bytes(100), bytes.fromhex("2100501100c0010001edb0") + MARK])
def test_a_truncated_rom_is_named_when_the_program_uses_what_is_missing(code):
    with pytest.raises(MsxbenchError, match="truncated"):
        Machine(header(0x4010) + code).run_frames(10)


def test_a_rom_that_only_lacks_its_padding_runs():
    assert has_run(Machine(header(0x4010) + MARK))


def test_code_with_no_header_cannot_be_run():
    with pytest.raises(MsxbenchError, match="no 'AB' header"):
        Machine(build("        org 0x4000\n        ret\n")).run_frames(1)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("call 0x00F6", r"(?s)lacks the entry LFTQ \(00F6h\).*--bios.*called from start"),
        ("rst 8", r"SYNCHR \(0008h\); a program that has crashed"),
        ("call 0x4010-0x1000", "BASIC"),
        ("call 0xF37D", "it needs a drive"),
        ("ret", "returned to BASIC"),
    ],
)
def test_what_the_machine_lacks_stops_the_run_by_name(code, message):
    with pytest.raises(Unsupported, match=message):
        machine(lines(code)).run_frames(20)


@pytest.mark.parametrize(
    "options", [{"model": "msx3"}, {"hz": 55}, {"mapper": "ascii"}, {"slot": 3}]
)
def test_a_wrong_option_is_refused(options):
    with pytest.raises(UsageError):
        Machine(cartridge("        jr start"), **options)
