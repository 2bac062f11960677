"""A MegaROM that we build tells its mapper by its bytes alone, to us and to openMSX."""

import pytest

from msxbench import Machine, MsxbenchError
from msxbench.msx.mappers import MAPPERS as ALL_MAPPERS
from tests.sources import cartridge, lines
from tools import openmsx

MAPPERS = [mapper for mapper, facts in ALL_MAPPERS.items() if facts.mark]
MISLEADING = "dup 50 | ld (5000h),a | ld (6800h),a | ld (8000h),a | ld (77FFh),a | edup"


def full(mapper, unused=0):
    """128 KB in which each bank but the first is filled up to `unused` bytes from its end."""
    size = ALL_MAPPERS[mapper].bank_size
    banks = (f"bank {n} | ds {size - unused},{n}" for n in range(1, 0x20000 // size))
    return f"ds {0x4000 + size}-$,0 | " + " | ".join(banks)


def roms(mapper):
    last = 127 if mapper == "ascii8-sram" else 255
    bodies = {
        "no switch": "",
        "one shared register": "ld (7000h),a | bank 5 | db 77",
        "misleading": MISLEADING,
        "largest": f"{MISLEADING} | bank {last} | ds {ALL_MAPPERS[mapper].bank_size},1",
        "small gaps": full(mapper, unused=7),
        "full": full(mapper),
    }
    return {name: cartridge(lines(f"jr $ | {body}"), mapper).data for name, body in bodies.items()}


@pytest.mark.parametrize("mapper", MAPPERS)
def test_we_know_it_again(mapper):
    for name, rom in roms(mapper).items():
        assert Machine(rom, model="msx1").mapper == mapper, name


@pytest.mark.needs("openmsx")
def test_openmsx_knows_it_but_for_its_sram():
    inputs, expected, script = {}, {}, []
    for mapper in MAPPERS:
        for name, rom in roms(mapper).items():
            if name == "full" and mapper.endswith("-sram"):
                continue  # it has no room, and may not grow
            key = f"{mapper}-{name.replace(' ', '-')}.rom"
            inputs[key], expected[key] = rom, [openmsx.ROM_TYPES[mapper.removesuffix("-sram")]]
            script += [
                f"carta in/{key}",
                f"note {key} [dict get [machine_info device {key}] mappertype]",
            ]
    out = openmsx.run("\n".join(script), inputs=inputs)
    assert {key: out.lines(key) for key in inputs} == expected


def test_the_program_keeps_its_bytes_and_the_rom_its_size():
    rom = cartridge(lines("jr $ | bank 15 | db 1 | org 9FFEh | db 2,3"), "ascii8").data
    assert len(rom) == 0x20000
    assert rom[:18] == b"AB\x10\x40" + bytes(12) + b"\x18\xfe"
    assert rom[18:0x1E000] == b"\xff" * (0x1E000 - 18)
    assert (rom[0x1E000], rom[-2:]) == (1, b"\2\3")


def test_a_full_rom_grows_only_if_openmsx_would_mistake_it():
    assert (
        len(cartridge(lines(f"ld (9000h),a | {full('konami-scc')}"), "konami-scc").data) == 0x20000
    )
    assert len(cartridge(lines(f"ld (7000h),a | {full('ascii8')}"), "ascii8").data) == 0x40000


def test_the_mark_of_an_included_rom_does_not_count():
    inner = ",".join(map(str, cartridge(lines("jr $"), "konami").data[-16:]))
    assert Machine(cartridge(lines(f"jr $ | db {inner}"), "ascii16").data).mapper == "ascii16"


def test_a_rom_too_large_to_choose_its_sram_is_refused():
    with pytest.raises(MsxbenchError, match="banks 0 to 127"):
        cartridge(lines("bank 128"), "ascii8-sram")
