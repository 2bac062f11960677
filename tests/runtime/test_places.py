"""Whose code a place is, what it is called, and which file was loaded there."""

import pytest

from msxbench import Machine, Program
from msxbench.errors import Span, UnknownName
from msxbench.program import Label, Location, Placed
from msxbench.runtime.places import Load, is_program
from tests.runtime.dos.rig import started
from tests.sources import build, lines, machine


def test_the_program_has_the_cartridge_and_ram_below_the_work_area():
    for chip, address, expected in [
        ("ram", 0xF37F, True),
        ("ram", 0xF380, False),
        ("sram", 0x8000, True),
        ("cartridge", 0x4000, True),
        ("bios", 0, False),
    ]:
        assert is_program(Location(chip, 0, address)) == expected


def test_the_users_code_is_neither_the_librarys_nor_the_bioss_nor_the_drives():
    m = machine(lines('ret | include "lib/slots.asm"'))
    places = m.places
    expected = {"start": True, "enable_page_2": False, "CHPUT": False, 0xC000: True}
    assert {
        one: places.is_users(places.locate(places.address_of(one))) for one in expected
    } == expected
    assert places.users_span_at(places.locate(places.address_of("CHPUT"))) is None
    places = started("msx1").m.places
    where = places.locate(0xDC06)
    assert (places.is_users(where), places.name_at(where)) == (False, "dos_entry")
    assert places.is_users(places.locate(0xDC05))


def test_a_long_variable_keeps_its_name_and_a_long_routine_too():
    places = machine(lines("ds 300 | ram | buffer: | ds 400 | endram")).places
    at = places.address_of
    assert places.describe(places.locate(at("buffer") + 399)).startswith("buffer+399 (")
    assert places.name_at(places.locate(at("start") + 0x1000)) == "start+4096"


def test_ram_under_the_cartridge_is_not_its_code_but_a_copy_elsewhere_is():
    source = "ret | phase 0C011h | copied: | ret | dephase | phase 8100h | low: | ret | dephase"
    places = machine(lines(source)).places
    for name, has_line in ("start", False), ("copied", True), ("low", True):
        address = places.address_of(name)
        assert bool(places.span_at(Location("ram", address >> 13, address))) == has_line
        assert bool(places.in_rom(name)) != has_line
    assert places.runs_in_rom(Placed(0, 0xA000, 1, "code", None))
    assert not places.runs_in_rom(Placed(0, 0xC000, 1, "code", None))
    assert not places.runs_in_rom(Placed(-1, 0x9FFF, 1, "variable", None))


@pytest.mark.parametrize(
    ("address", "offset", "bank"),
    [
        (0x4000, 0, 0),
        (0xBFFF, 0x5FFF, 2),
        (0x3FFF, 0x1FFF, None),
        (0xC000, 0, None),
        (0x8001, 0, None),
    ],
)
def test_a_label_of_a_megarom_is_in_rom_if_it_can_show_at_its_address(address, offset, bank):
    rom = b"AB\x10\x40".ljust(0x8000)
    places = Machine(Program(rom, labels=[Label("it", address, offset)], mapper="ascii8")).places
    assert places.in_rom("it") == (None if bank is None else Location("cartridge", bank, address))


def test_an_unknown_name_says_why_there_are_no_symbols():
    with pytest.raises(UnknownName, match="; program has no symbol file beside it"):
        Machine(b"AB\x10\x40".ljust(0x4000)).places.address_of("main")
    with pytest.raises(UnknownName, match="did you mean 'CHPUT'"):
        machine(" ret").places.address_of("CHPUTT")


@pytest.mark.parametrize(
    ("place", "watched"),
    [
        ("start", [("cartridge", 0x10)]),
        ("CHPUT", [("bios", 0xA2)]),
        ("low", [("ram", 0xA2), ("bios", 0xA2), ("cartridge", 0xA2), ("cartridge", 0x20A2)]),
        (0x6001, [("ram", 0x6001), ("bios", 0x6001), ("cartridge", 1), ("cartridge", 0x2001)]),
        (
            "JIFFY",
            [("ram", 0xFC9E), ("bios", 0xFC9E), ("cartridge", 0x1C9E), ("cartridge", 0x3C9E)],
        ),
    ],
)
def test_code_is_watched_in_every_bank_that_may_be_meant(place, watched):
    class Watch(list):
        def add(self, *where):
            self.append(where)
            return self

    watch = Watch()
    machine(" ret\nlow equ 0A2h").places.watch_code(watch, place)
    assert watch == watched


def test_a_halted_cpu_is_at_its_halt():
    m = Machine(build(lines('org 4000h | db "AB" | dw go | ds 12 | go: | di | halt')))
    m.run_frames(10)
    assert m.places.next_instruction() == Location("cartridge", 0, 0x4011)


def part(name, *stretches):
    """A file with a label and a statement for each name, address and offset."""
    labels = [Label(*stretch) for stretch in stretches]
    placed = [Placed(one.offset, one.address, 4, "code", Span(name, 1)) for one in labels]
    symbols = {label.name: label.address for label in labels}
    return Program(b"", name=name, labels=labels, placed=placed, symbols=symbols)


@pytest.fixture
def places():
    program = Program(b"\xc9", name="a.com")
    program.parts = {
        "ONE": part(
            "ONE",
            ("one", 0xC000, 0),
            ("tail", 0xC010, 16),
            ("copy", 0xD000, 20),
            ("count", 0xC020, -1),
        ),
        "TWO": part("TWO", ("two", 0xC000, 0), ("far", 0xD100, -1)),
    }
    return Machine(program, model="msx1").places


def test_loads_are_cut_at_banks_joined_and_forgotten_when_they_are_repeated(places):
    heard = []
    places.on_load.subscribe(lambda: heard.append(len(places.loads)))
    places.note_load("ONE", 0x9FFF, 3)
    places.note_load("ONE", 0xA002, 5)
    assert places.loads == [Load("ONE", 5, 0xA000, 7), Load("ONE", 4, 0x9FFF, 1)]
    places.note_load("TWO", 0xA007, 1)
    places.note_load("ONE", 0xA000, 6)
    assert [load.size for load in places.loads] == [6, 1, 7, 1]
    places.note_load("ONE", 0xA000, 7)
    assert [load.size for load in places.loads] == [7, 1, 1]
    files = [places.file_at(places.locate(at)) for at in (0x9FFE, 0xA006, 0xA007, 0xA008)]
    assert files == [None, "ONE", "TWO", None]
    assert places.file_at(Location("ram", 1, 0xA000)) is None
    assert places.file_at(Location("cartridge", 5, 0xA000)) is None
    places.restore_loads([])
    assert heard == [1, 2, 2, 3, 4, 3, 0]


def test_a_place_belongs_to_the_file_that_was_loaded_there_or_that_declares_it(places):
    def owners(*addresses):
        found = [places.owner(places.locate(address)) for address in addresses]
        return [one and one.name for one in found]

    places.note_load("ONE", 0xC000, 0x18)
    assert (places.file_to_load("one"), places.file_to_load("two")) == (None, "TWO")
    assert places.file_to_load("far") is places.file_to_load(0xC000) is None
    places.note_load("TWO", 0xC000, 0x30)
    assert (places.file_to_load("one"), places.file_to_load("copy")) == ("ONE", None)
    assert owners(0xC000, 0xC010, 0xC020, 0xD000) == ["TWO", "TWO", "ONE", "ONE"]
    assert owners(0xD010, 0xD110, 0xB000) == ["ONE", "TWO", None]
    assert places.owner(places.locate(0xC000)._replace(file="ONE")).name == "ONE"
    places.note_load("DATA", 0xD000, 0x20)
    assert owners(0xD000, 0xD010) == ["ONE", None]
    one, two = (places._program.parts[name].placed[0] for name in ("ONE", "TWO"))
    assert (places.is_loaded(one), places.is_loaded(two)) == (False, True)


def test_the_bios_has_names_and_a_cartridge_machine_no_drive():
    places = machine(" ret").places
    assert places.name_at(places.locate(0xA2)) == "CHPUT"
    assert places.label_before(places.locate(0xDC06)) == (None, 0)
    assert places.has_drive is False


def test_a_label_in_rom_is_measured_by_its_place_in_the_file():
    program = Program(
        b"AB\x10\x40".ljust(0x8000), labels=[Label("top", 0x4000, 0)], mapper="ascii8"
    )
    assert Machine(program).places.name_at(Location("cartridge", 0, 0x8003)) == "top+3"
