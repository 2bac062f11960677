"""The mapper of a ROM that others built, from its name and from what it does."""

import pytest

from msxbench import Machine
from msxbench.errors import MachineWarning
from msxbench.msx.mappers import MAPPERS
from tests.sources import cartridge, lines

pytestmark = pytest.mark.filterwarnings("error::msxbench.errors.MachineWarning")

IDLE = (b"AB\x10\x40" + bytes(12) + b"\x18\xfe").ljust(0x20000, b"\xff")
PAGE_2 = {"konami": 0x8000, "konami-scc": 0x9000, "ascii8": 0x7000, "ascii16": 0x7000}


def unmarked(body, mapper, after=""):
    """As another assembler would build it: the mark and the decoys are at the ROM's end."""
    source = f'call enable_page_2 | {body} | jr $ | include "lib/slots.asm" | {after}'
    return cartridge(lines(source), mapper).data[:-0x400] + b"\xff" * 0x400


def named(tmp_path, name, rom=IDLE):
    (tmp_path / f"{name}.rom").write_bytes(rom)
    return Machine(tmp_path / f"{name}.rom", model="msx1")


@pytest.mark.parametrize(
    ("name", "mapper"),
    [
        ("Game [ASCII16]", "ascii16"),
        ("Game v1.2 (ascii 8)", "ascii8"),
        ("game_ASCII-16KB", "ascii16"),
        ("game.asc8", "ascii8"),
        ("Game (Konami) [ASCII8]", "ascii8"),
        ("Game [Konami SCC]", "konami-scc"),
        ("Game (KonamiSCC)", "konami-scc"),
        ("GAME_KONAMI_SCC_128K", "konami-scc"),
        ("Game [Konami5]", "konami-scc"),
        ("Game [Konami4]", "konami"),
        ("Game [Konami]", "konami"),
        ("Game [SCC]", "konami-scc"),
        ("Game [Konami without SCC]", "konami"),
        ("Game [ASCII8SRAM8]", "ascii8-sram"),
        ("Game [ASCII16-SRAM]", "ascii16-sram"),
    ],
)
def test_a_tag_in_the_name_tells(tmp_path, name, mapper):
    assert named(tmp_path, name).mapper == mapper


def test_in_the_name_of_a_small_rom_only_a_tag_in_brackets_counts(tmp_path):
    assert named(tmp_path, "font_ascii_16", IDLE[:0x8000]).mapper == "plain"
    assert named(tmp_path, "Game [ASCII16]", IDLE[:0x8000]).mapper == "ascii16"


def test_ascii16_x_is_not_taken_for_ascii16(tmp_path):
    assert named(tmp_path, "Game [ASCII16-X]").mapper == "ascii16-x"


@pytest.mark.parametrize(
    "name", ["Game (1987)(Konami)", "Game (ASCII)(8 players)", "Game [Konami]"]
)
def test_a_publisher_does_not_stand_against_the_program(tmp_path, name):
    rom = unmarked("ld a,5 | ld (9000h),a | ld a,(8000h)", "konami-scc", "bank 5 | db 77")
    assert named(tmp_path, name, rom).mapper == "konami-scc"


@pytest.mark.parametrize("mapper", PAGE_2)
@pytest.mark.parametrize(
    "noise", ["", "dup 20 | ld (0B000h),a | edup", "dup 20 | ld (4000h),a | edup"]
)
def test_a_switch_through_a_pointer_is_seen_in_a_trial(mapper, noise):
    body = f"ld de,{PAGE_2[mapper]} | ld a,5 | ld (de),a | ld a,(8000h) | ld (0E000h),a"
    m = Machine(unmarked(body, mapper, f"{noise} | bank 5 | db 77"), model="msx1")
    m.run_frames(10)
    assert (m.mapper, m.memory[0xE000]) == (mapper, 77)


@pytest.mark.parametrize("mapper", ["ascii8", "ascii16"])
def test_with_no_blank_banks_the_wrong_mapper_crashes(mapper):
    size = MAPPERS[mapper].bank_size
    others = (f"bank {n} | ds {size},0C7h" for n in range(1, 0x20000 // size) if n != 5)
    after = f"{' | '.join(others)} | bank 5 | ret"
    rom = unmarked("ld a,5 | ld (7000h),a | call 8000h", mapper, after)
    assert Machine(rom, model="msx1").mapper == mapper


@pytest.mark.parametrize("mapper", ["ascii8-sram", "ascii16-sram"])
def test_sram_that_is_chosen_through_a_pointer_is_found(mapper):
    body = "ld hl,7000h | ld (hl),5 | ld a,(8000h) | ld (hl),16 | ld (8000h),a"
    assert Machine(unmarked(body, mapper, "bank 5 | db 77"), model="msx1").mapper == mapper


def test_a_guess_is_said_to_be_one():
    with pytest.warns(MachineWarning, match="is a guess: .*--mapper"):
        Machine(IDLE, model="msx1")
    assert Machine(IDLE, model="msx1", mapper="ascii8").mapper == "ascii8"
