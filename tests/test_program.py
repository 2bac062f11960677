"""A program's symbols, the sizes of its labels, and its source map."""

from pathlib import Path

import pytest

from msxbench import UnknownName, assemble
from msxbench.errors import Diagnostic, Span
from msxbench.program import Label, Location, Placed, Program


@pytest.mark.parametrize(
    ("names", "best"),
    [
        (["send", "send_loop"], "send"),
        (["table_end", "draw"], "draw"),
        (["TableEnd", "Draw", "Draw.row"], "Draw"),
        (["move.done", "draw"], "draw"),
        (["00101$", "@done", "_draw"], "_draw"),
    ],
)
def test_a_place_with_several_labels_is_named_after_what_starts_there(names, best):
    program = Program(bytes(32), labels=[Label(name, 0x4010, 16) for name in names])
    assert program.label_before(Location("cartridge", 0, 0x4012)).name == best


SOURCE = """
LIMIT:  equ 4000h
        cartridge start, "ascii8"
start:  ld a,1
.loop:  djnz .loop
        jp start
table:  db 1,2,3
        dw 4
.last:  db 5
        nop
alias:
text:   db "hello"
        ds 4100h-$
        bank 2, 8000h
long:   ds 9,1
tail:   ret
two_end:
        bank 3, 8000h
        nop
other:  db 1,2
        ram
score:  ds 2
enemy:
.x:     ds 1
.y:     ds 3
last:   ds 7
        endram
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("extents") / "main.asm"
    path.write_text(SOURCE)
    return assemble(path)


@pytest.mark.parametrize(
    ("name", "size", "kind"),
    [
        ("start", 2 + 2 + 3, "routine"),
        ("start.loop", 2 + 3, "routine"),
        ("table", 3 + 2 + 1, "table"),  # without the code that follows
        ("table.last", 1, "table"),
        ("alias", 5, "table"),
        ("text", 5, "table"),  # without the padding
        ("long", 9, "table"),  # though another bank has a label at its second address
        ("tail", 1, "routine"),
        ("other", 2, "table"),
        ("score", 2, "variable"),
        ("enemy", 4, "variable"),
        ("enemy.x", 1, "variable"),
        ("enemy.y", 3, "variable"),
        ("last", 7, "variable"),
    ],
)
def test_a_label_has_the_size_of_what_it_starts(program, name, size, kind):
    offset = -1 if kind == "variable" else program.label_named[name].offset
    assert program.extents[name] == (program.value_of(name), offset, size, kind)
    assert program.data_size_of(name) == (None if kind == "routine" else size)


def test_sizes_by_address_and_of_what_starts_nothing(program):
    score = program.value_of("score")
    assert [program.data_size_of(score + n) for n in range(4)] == [2, None, 1, 3]
    assert [program.room_from(score + n) for n in (-1, 0, 1, 12, 13)] == [0, 13, 12, 1, 0]
    assert program.extents.keys().isdisjoint(["LIMIT", "two_end", "nothing"])
    assert program.data_size_of("LIMIT") is None
    with pytest.raises(UnknownName, match="did you mean 'score'"):
        program.value_of("scor")


@pytest.mark.parametrize(
    ("address", "name"), [(0x3FFF, None), (0x4000, "first"), (0x7FFF, "first"), (0x8000, None)]
)
def test_a_label_without_an_offset_names_at_most_a_page(address, name):
    program = Program(b"", labels=[Label("first", 0x4000)])
    label = program.label_before(Location("cartridge", 0, address))
    assert (label and label.name) == name


def test_a_statement_is_found_from_its_first_byte_to_its_last(program):
    start, score = program.value_of("start"), program.value_of("score")
    in_rom = [program.placed_at(Location("cartridge", 0, start + n)) for n in range(3)]
    assert [each.span.line for each in in_rom] == [4, 4, 5]
    in_ram = [program.placed_at(Location("ram", 6, score + n)) for n in (-1, 0, 12, 13)]
    assert [each and each.size for each in in_ram] == [None, 2, 7, None]


def test_it_says_why_it_has_no_symbols(program):
    files = [Path("a.rom"), Path("a.sym")]
    assert program.why_no_symbols == "main has no symbols"
    assert Program(b"", files=files[:1]).why_no_symbols == "program has no symbol file beside it"
    assert Program(b"", files=files).why_no_symbols.startswith("no line of a.sym is a symbol")
    assert repr(Program(b"AB", symbols={"a": 1})) == "<Program program: 2 bytes, 1 symbols>"


def test_a_comment_in_shift_jis_is_shown_as_question_marks():
    span = Span("a.asm", 1, b" nop ; \x95\x82".decode(errors="surrogateescape"))
    assert str(Diagnostic("oh", span)) == "a.asm:1: error: oh\n nop ; ??"


def test_a_source_map_ends_where_its_statements_do():
    code = Placed(0, 0x4000, 1, "code", Span("a", 1))
    variable = Placed(-1, 0xFFFE, 3, "variable", Span("a", 2))
    labels = [Label("go", 0x4000, 0), Label("top", 0xFFFE)]
    program = Program(b"\0", labels=labels, placed=[code, variable])
    assert program.extents == {"go": (0x4000, 0, 1, "routine"), "top": (0xFFFE, -1, 3, "variable")}
    assert (program.room_from(0xFFFE), program.room_from(0x4000)) == (2, 0)
    assert program.placed_at(Location("cartridge", 0, 0x4001)) is None
    found = [program.label_before(Location("ram", 0, at)) for at in (0x3FFF, 0x7FFF, 0x8000)]
    assert found == [None, labels[0], None]


def statement(offset, address, size=1, kind="code"):
    return Placed(offset, address, size, kind, Span("a", 1))


def test_a_program_for_dos_is_a_com_file_or_starts_at_100h_with_no_header():
    at_100h = [statement(0, 0, 0), statement(1, 0x200), statement(0, 0x100)]
    assert Program(b"", name="A.Com").is_for_dos and Program(b"", placed=at_100h).is_for_dos
    assert not Program(b"", placed=[statement(0, 0x101)]).is_for_dos
    for header_at in 0x3F00, 0x4000:
        assert not Program(bytes(header_at) + b"ABC", placed=at_100h).is_for_dos


def test_an_extent_ends_at_the_top_of_memory_and_where_the_addresses_jump():
    placed = [statement(0, 0xFFFE, 3), statement(3, 0x100, 2), statement(5, 0x200, 2)]
    labels = [Label("top", 0xFFFE, 0), Label("low", 0x100, 3)]
    assert Program(b"", labels=labels, placed=placed).extents == {
        "top": (0xFFFE, 0, 2, "routine"),
        "low": (0x100, 3, 2, "routine"),
    }


def test_rom_is_named_by_its_offsets_and_ram_by_its_addresses():
    labels = [Label("a", 0x4000, 0), Label("b", 0x8001, 0x2001), Label("c", 0x4000)]
    before = Program(b"", labels=labels).label_before
    places = ("cartridge", 0, 0x4000), ("cartridge", 1, 0x4000), ("cartridge", 1, 0x4001)
    assert [before(Location(*place)).name for place in places] == ["a", "a", "b"]
    assert before(Location("ram", 0, 0x8001)).name == "b"
    assert Program(b"", labels=labels[1:]).label_before(Location("cartridge", 0, 0x4000)) is None


def test_padding_takes_no_ram():
    placed = [statement(0, 0x4000), statement(1, 0x4001, 2, "padding")]
    assert Program(b"", placed=placed).placed_at(Location("ram", 0, 0x4001)) is None
