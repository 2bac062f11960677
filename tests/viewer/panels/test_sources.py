"""What a reader asks of the source: cycles, values, definitions and texts."""

from unittest.mock import MagicMock, Mock

import pytest

from msxbench.debugger import Session
from msxbench.debugger.expressions import contents_text
from msxbench.errors import Span
from msxbench.files import BUNDLED
from msxbench.isa.decoding import cycles_text
from msxbench.program import Location
from msxbench.viewer.panels.sources import Meaning, SourceIndex
from tests.sources import build, lines

SOURCE = """\
        cartridge start
        ram
own:    ds 1
big:    ds 99
        endram
twice   macro
        inc a
        inc a
        endm
start:  ei
.again: twice
        ld ix,SPEED
        twice
        jr .again
other:  nop
.again: jr .again
SPEED   equ 300
last:   db 0
"""


@pytest.fixture(scope="module")
def session():
    return Session(build(SOURCE), model="msx2")


@pytest.fixture
def index(session):
    return SourceIndex(session)


def line(index, number):
    return Span(index.files[0], number)


def test_the_cycles_of_each_line_count_a_macros_first_use(index):
    code = index.code(index.files[0])
    assert {number: cycles_text(one.code) for number, one in code.items()} == {
        7: "5", 8: "5", 10: "5", 11: "10", 12: "16", 13: "10", 14: "13", 15: "5", 16: "13",
    }  # fmt: skip
    assert code[11].where == Location("cartridge", 0, 0x4011)
    assert cycles_text(bytes.fromhex("10fe edb0 ddcb0046 00")) == f"{14 + 23 + 27}/{9 + 18 + 27}"


def test_a_name_has_the_value_and_the_home_that_it_has_on_its_line(index):
    for name, number, meaning, home in [
        (".again", 14, Meaning("start.again = 0x4011 (16401)"), 11),
        (".again", 15, Meaning("other.again = 0x401C (16412)"), 16),
        ("SPEED", 1, Meaning("SPEED = 0x012C (300)"), 17),
        ("nothing", 1, None, None),
    ]:
        assert index.meaning(name, line(index, number)) == meaning
        assert index.definition(name, line(index, number)) == (home and line(index, home))


def test_variables_and_registers_show_their_contents(index, session):
    here, memory = line(index, 10), session.machine.memory
    assert index.meaning("own", here) == (
        f"own at C000h = {contents_text(memory.read(0xC000, 1))}",
        0xC000,
    )
    assert (
        index.meaning("big", here).text
        == f"big at C001h = {contents_text(memory.read(0xC001, 99))}"
    )
    assert (index.meaning("PC", here), index.definition("PC", here)) == (
        ("PC = 0x0000 (0)", None),
        None,
    )


def test_code_that_runs_in_ram_has_its_local_names_too():
    text = "cartridge s | s: | jr s | phase 0C000h | one: | .x: | nop | two: | .x: | nop | dephase"
    index = SourceIndex(Session(build(lines(text))))
    assert [index.definition(".x", line(index, n)).line for n in (7, 10)] == [6, 9]


def test_the_bios_has_its_code_and_is_searched_only_from_within(index, session):
    firmware = session.machine.system.setup.firmware
    path = firmware.main.label_named["CHPUT"].span.path
    assert {one.where.chip for one in index.code(path).values()} == {"bios"}
    assert list(index.matches("TWICE")) == [line(index, number) for number in (6, 11, 13)]
    assert not list(index.matches("CHPUT:", index.files[0]))
    assert [span.path for span in index.matches("CHPUT:", path)] == [path]
    assert index.definition("CHPUT", line(index, 1)).path == path


def made_up(sources, placed=()):
    session = MagicMock(source_lines=sources.get)
    session.machine.program = Mock(sources=sources, placed=placed, parts={}, label_named={})
    return SourceIndex(session)


def test_the_users_files_come_first_and_deep_tabs_are_narrow():
    library = str(BUNDLED / "lib" / "a.asm")
    index = made_up(
        {library: ["\t\ta", "", ""], "z.asm": ["\t\ta", "\t\tb", "", "", ""]},
        [Mock(span=Span("y", 1))],
    )
    assert index.files == ["y", "z.asm", library]
    assert (index.lines(library)[0], index.lines("z.asm")[0]) == (" " * 16 + "a", " " * 8 + "a")


def test_a_variable_of_c_is_found_by_its_declaration_and_shown_only_while_it_lives(monkeypatch):
    index, here = made_up({"a.C": ["  hp = 1;", "char a, hp;"]}), Span("a.C", 1)
    names = Mock(typed=lambda _: Mock(address=7))
    monkeypatch.setattr(index, "_names", lambda _: names)
    index._session.show.return_value = "5"
    for present, meaning in (Mock(address=7), ("hp = 5", 7)), (Mock(address=9), None), (None, None):
        index._session.names().typed.return_value = present
        assert index.meaning("hp", here) == meaning
    assert index.definition("hp", here) == Span("a.C", 2)
