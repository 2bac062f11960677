"""Slots, the memory mapper and cartridge mappers."""

import random

import pytest

from msxbench import Machine
from tests.sources import cartridge, lines, machine
from tools import openmsx

PPI_ON = "port_out 0xAB 0x82\n"
HEADER = b"AB\x10\x40" + bytes(12)


def numbered_rom(banks, code=b"\xf3\x18\xfe"):
    """Each 8 KB bank is full of its own number; the last two bytes have the number's high byte."""
    rom = bytearray(b"".join(bytes([n & 255]) * 8190 + bytes([n >> 8] * 2) for n in range(banks)))
    rom[: 16 + len(code)] = HEADER + code
    return bytes(rom)


def banks_in_view(m):
    """With the cartridge in every page."""
    m.board.slots.select(0x55)
    return [m.memory[window * 0x2000 + 0x1000] for window in range(8)]


@pytest.mark.parametrize(
    ("mapper", "banks"),
    [
        ("konami", [0, 1, 0, 1, 2, 3, 2, 3]),
        ("konami-scc", [2, 3, 0, 1, 2, 3, 0, 1]),
        ("ascii8", [255, 255, 0, 0, 0, 0, 255, 255]),
        ("ascii16", [255, 255, 0, 1, 0, 1, 255, 255]),
    ],
)
def test_what_a_mapper_shows_at_power_on_and_where_it_repeats(mapper, banks):
    assert banks_in_view(Machine(numbered_rom(16), mapper=mapper)) == banks


def test_rom_cannot_be_written_by_the_program():
    m = machine(lines("ld a,0x55 | ld (start),a | ld (0),a | ld a,(start) | ld hl,(0) | ret"))
    result = m.call("start")
    assert (result.a, result.l) == (0x3E, 0xF3)


def test_all_64_kb_of_ram_keep_their_bytes_while_paged_out():
    m = machine(
        lines(
            """in a,(0xA8) | ld b,a | or 3 | ld c,a
            out (0xA8),a | ld hl,0x1234 | ld (0x100),hl
            ld a,b | out (0xA8),a | ld de,(0x100)
            ld a,c | out (0xA8),a | ld hl,(0x100) | ld a,b | out (0xA8),a | ret"""
        )
    )
    result = m.call("start")
    assert result.hl == 0x1234 != result.de


def test_a_segment_in_two_pages_is_one_memory():
    m = machine(
        lines(
            """ld a,0 | out (0xFE),a | ld a,0x5A | ld (0x8001),a | ld hl,(0xC001)
            ld a,0xA5 | ld (0xC002),a | ld de,(0x8002)
            ld a,9 | out (0xFE),a | in a,(0xFE) | ld bc,(0x8001) | ret"""
        ),
        model="msx2",
    )
    result = m.call("start")
    assert (result.l, result.e, result.a, result.bc) == (0x5A, 0xA5, 0xE9, 0xFFFF)


@pytest.mark.parametrize(("mapper", "select"), [("ascii8-sram", 16), ("ascii16-sram", 16)])
def test_sram_starts_blank_and_survives_a_reset(mapper, select):
    code = cartridge(
        lines(f"ld a,{select} | ld (0x7000),a | ld hl,0x8005 | inc (hl) | inc (hl) | jr $")
    ).data[16:40]
    enable_page_2 = bytes.fromhex("3ed4d3a8")
    rom = numbered_rom(16, enable_page_2 + code)
    m = Machine(rom, mapper=mapper)
    m.run_frames(10)
    assert m.sram[4:7] == b"\xff\x01\xff"
    m.reset()
    m.run_frames(10)
    assert m.sram[5] == 3
    assert Machine(rom, mapper=mapper, sram=m.sram).sram == m.sram
    assert Machine(rom, mapper=mapper).sram[5] == 0xFF


@pytest.mark.parametrize(
    ("mapper", "banks"),
    [
        *(("plain", banks) for banks in (1, 2, 3, 4, 6)),
        *(("konami", 16), ("konami", 32), ("konami-scc", 16), ("konami-scc", 64)),
        *(("ascii8", 16), ("ascii8", 24), ("ascii8", 256), ("ascii8-sram", 16)),
        *(("ascii16", 16), ("ascii16", 36), ("ascii16", 512), ("ascii16-sram", 16)),
    ],
)
def test_random_bank_switches_show_what_openmsx_shows(mapper, banks, peer):
    rng = random.Random(banks)
    places = [page << 11 for page in range(32)]
    values = [0, 1, 2, 3, 0x10, 0x3F, banks & 255]
    writes = [
        (rng.choice(places) + rng.choice([0, 0x7FE, rng.randrange(0x7FF)]), value)
        for value in (rng.choice([*values, *rng.randbytes(7)]) for _ in range(300))
    ]
    probes = [*range(0x1000, 0x10000, 0x2000), *range(0x1FFE, 0x10000, 0x2000), 0x8000, 0x9800]
    if mapper.startswith("konami"):  # openMSX 18 lacks the repeats, which later releases have
        probes = [address for address in probes if 0x4000 <= address < 0xC000]
    if mapper == "ascii16-sram":  # and its debugger does not see this SRAM
        writes = [(address, value) for address, value in writes if value != 0x10]
    rom = numbered_rom(banks)
    reads = " ".join(f"[debug read memory {address}]" for address in probes)
    steps = (f"debug write memory {at} {value}\nnote seen {reads}\n" for at, value in writes)
    script = PPI_ON + "port_out 0xA8 0x55\n" + "".join(steps)
    theirs = peer(script, lambda: openmsx.run(script, rom=rom, mapper=mapper).numbers("seen"))

    m, ours = Machine(rom, mapper=mapper, model="msx1"), []
    m.board.slots.select(0x55)
    for address, value in writes:
        m.board.slots.poke(address, bytes([value]))
        ours.append([m.memory[probe] for probe in probes])
    assert ours == theirs


@pytest.mark.needs("openmsx")
def test_random_slot_and_segment_switches_show_what_openmsx_shows():
    rng = random.Random(1)
    probes = [0x0010, 0x4010, 0x8010, 0xC010, 0x3FFF, 0xFFFF]
    m = Machine(numbered_rom(4), model="msx2", bios=openmsx.CBIOS)
    m.board.reset_paging()
    slots, ports, script, ours = m.board.slots, m.board.ports, PPI_ON, []
    for _ in range(1500):
        value = rng.choice([rng.randrange(256), 0xFF, 0xAA, 1])
        if rng.random() < 0.4:
            port = rng.choice([0xA8, 0xA8, 0xFC, 0xFD, 0xFE, 0xFF])
            ports.writers[port](value)
            script += f"port_out {port} {value}\n"
        else:
            address = rng.choice(probes)
            slots._write(address, value)
            script += f"debug write memory {address} {value}\n"
        ours.append([*(m.memory[probe] for probe in probes), ports.readers[0xFD]()])
        reads = " ".join(f"[debug read memory {probe}]" for probe in probes)
        script += f"note seen {reads} [debug read ioports 0xFD]\n"
    assert ours == openmsx.run(script, rom=numbered_rom(4), model="msx2").numbers("seen")
