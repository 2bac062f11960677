"""NEO-8, NEO-16 and ASCII16-X, whose bank numbers have 12 bits."""

import pytest

from msxbench import Machine, assemble


def rom_with(tmp_path, mapper, bank, writes):
    stores = "".join(f" ld a,{value}\n ld ({address}),a\n" for address, value in writes)
    (tmp_path / "a.asm").write_text(
        f' cartridge s, "{mapper}"\n include "lib/slots.asm"\ns: call enable_page_2\n{stores}'
        f" ld a,(8000h)\n ld (0E000h),a\n jr $\n bank {bank}, 8000h\n db 77\n"
    )
    return bytes(assemble(tmp_path / "a.asm").data)


@pytest.mark.parametrize(
    ("mapper", "signature", "bank", "writes"),
    [
        ("neo8", b"ROM_NEO8", 5, [(0x7000, 5)]),
        ("neo8", b"ROM_NEO8", 0x105, [(0xB001, 0xF1), (0xB7FE, 5), (0x7800, 9)]),
        ("neo16", b"ROM_NE16", 5, [(0x7000, 5), (0x7800, 9), (0x5000, 9)]),
        ("ascii16-x", b"ASCII16X", 5, [(0xB0FF, 5), (0x5000, 9)]),
    ],
)
def test_a_rom_is_known_by_its_signature_and_switches(tmp_path, mapper, signature, bank, writes):
    rom = rom_with(tmp_path, mapper, bank, writes)
    assert rom[16:24] == signature
    machine = Machine(rom, model="msx1")
    machine.run_frames(10)
    assert (machine.mapper, machine.memory[0xE000]) == (mapper, 77)
    twin = Machine(rom, model="msx1")
    twin.restore(machine.snapshot())
    assert twin.memory[0x8000] == 77


@pytest.mark.parametrize(
    ("mapper", "address", "selected", "banks"),
    [
        ("neo8", 0x5800, [0, 3, 0, 0, 0, 0], [0, 3, 0, 0, 0, 0]),
        ("neo16", 0x1000, [3, 0, 0], [6, 7, 0, 1, 0, 1]),
        ("ascii16-x", 0x7200, [0, 0x203], [6, 7, 0, 1, 6, 7]),
    ],
)
def test_page_0_has_banks_too(tmp_path, mapper, address, selected, banks):
    cartridge = Machine(rom_with(tmp_path, mapper, 2, []), model="msx1").board.cartridge
    cartridge.write(address, 3)
    assert cartridge.selected == selected
    assert [bank.number for bank in cartridge.banks[:6]] == banks
