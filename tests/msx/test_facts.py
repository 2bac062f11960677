"""Cartridges, keys and models, as the MSX Technical Data Book has them."""

import pytest

from msxbench.msx.cartridge import header_offset, rom_size
from msxbench.msx.keys import canonical, pressed_lines
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.models import MODELS, Slot
from tests.folders import check


@pytest.mark.parametrize(
    ("used", "mapper", "kilobytes"),
    [
        (1, "plain", 16),
        (0x4000, "plain", 16),
        (0x4001, "plain", 32),
        (1, "ascii8", 128),
        (0x20001, "konami", 256),
    ],
)
def test_a_rom_is_as_large_as_a_chip(used, mapper, kilobytes):
    assert rom_size(used, mapper) == kilobytes * 1024


def test_a_header_starts_a_page():
    starts = [0, 1, 0x4000, 0x8000]
    assert [header_offset(bytes(at) + b"ABC") for at in starts] == [0, None, 0x4000, None]


def test_keys_have_their_places_in_the_matrix():
    table = {
        "Joy1_A": "joy1-a",
        "ENTER": "return",
        "spcae": "unknown key 'spcae'; did you mean 'space'?",
    }
    check(canonical, table)
    lines = pressed_lines(frozenset({"0", "space", "right", "joy2-b"}))
    assert lines == [1, 0, 0, 0, 0, 0, 0, 0, 0x81, 0, 0, 0, 0x20]


def test_what_follows_from_a_models_record():
    def facts(name):
        model = MODELS[name]
        slots = " ".join(map(str, model.own_slots))
        return model.most_lines, model.ram_start, slots, model.cartridge_slots

    table = {
        "msx1": (192, 0, "0 3", [1, 2]),
        "msx1-16k": (192, 0xC000, "0-0 0-2", [1, 2]),
        "msx1-eu": (192, 0, "0 2", [1]),
        "msx2+": (212, 0, "0 3-2 3-0", [1, 2]),
    }
    check(facts, table)
    assert MODELS["msx1"]._replace(ram_slot=Slot(1)).cartridge_slots == [2]


def test_a_mappers_banks_and_registers():
    assert [MAPPERS[name].most_banks for name in ("ascii8", "ascii16", "neo8")] == [256, 256, 512]
    assert MAPPERS["ascii16"].registers == (range(0x6000, 0x6800), range(0x7000, 0x7800))
