"""All the names that are read from a source: where each is defined, and where it is used.

In a source "|" begins a line. A place is its line, from 1, and its column, from 0.
"""

import pytest

from msxbench.lsp.names.words import ends_with_name
from msxbench.lsp.programs import OpenProgram
from msxbench.project.project_file import Project


def index_of(folder, dialect, source):
    (path := folder / "a.asm").write_text(source.replace("|", "\n") + "\n")
    return OpenProgram(Project(folder, path, dialect=dialect), {}).analysis.index


def summary(index):
    def places(found):
        return " ".join(f"{place.line + 1}:{place.column}" for place in sorted(found))

    names = set()
    for name in index.names:
        lengths = {place.length for place in (*name.definitions, *name.uses)}
        assert lengths - {0} == {len(name.text)} or not name.place.length
        uses = f" < {places(name.uses)}" if name.uses else ""
        names.add(f"{name.kind} {name.marks}{name.text} {places(name.definitions)}{uses}")
    return names | {f"unresolved {word} {places([place])}" for place, word in index.unresolved}


CASES = {
    "modules": (
        "sjasmplus",
        " module mm|r: nop|.l: jp mm.r.l| endmodule| module mm|q: jp r| endmodule| ifdef mm| endif",
        "module mm 1:8 5:8 < 3:7 8:7; label r 2:0 < 3:10 6:6; label .l 3:1 < 3:12; label q 6:0",
    ),
    "a module and a label of one name": (
        "sjasmplus",
        "foe: nop|.x: nop| module foe|y: nop| endmodule| dw foe.x,foe.y",
        "label foe 1:0 < 6:4; label .x 2:1 < 6:8; module foe 3:8 < 6:10; label y 4:0 < 6:14",
    ),
    "a branch that is skipped": (
        "sjasmplus",
        " if 0|K equ 1|L1|.x: jp L1.x|r2: dw what,K|go: nop| else|go: jp lost| endif",
        "constant K 2:0 < 5:12; label L1 3:0 < 4:7; label .x 4:1 < 4:10; label r2 5:0; "
        "label go 6:0 8:0; unresolved what 5:7",
    ),
    "a structure": (
        "sjasmplus",
        " struct S|x db|y dw| ends| module mm|q S| dw q.y,S.x| endmodule",
        "structure S 1:8 < 6:2 7:8; field x 2:0 < 7:10; field y 3:0 < 7:6; label q 6:0 < 7:4; "
        "module mm 5:8",
    ),
    "a structure of a module, and one of the same name outside": (
        "sjasmplus",
        " struct S|x db| ends| module mm| struct S|x dw| ends|q S| endmodule| dw mm.q.x",
        "structure S 1:8; field x 2:0; module mm 4:8 < 10:4; structure S 5:8 < 8:2; "
        "field x 6:0 < 10:9; label q 8:0 < 10:7",
    ),
    "labels that a macro makes of its argument": (
        "sjasmplus",
        " macro mk name|name_end: nop|name: nop| endm| mk foo| jp foo_end| jp foo",
        "macro mk 1:7 < 5:1; parameter name 1:10 < 3:0; label foo_end 2:0 < 6:4; "
        "label foo 5:4 < 7:4",
    ),
    "a macro, a label and defines": (
        "sjasmplus",
        "put macro v| db v| endm|put: put put| define D 1|lab define E 2| db D,E,v|v equ 1",
        "macro put 1:0 < 4:5; parameter v 1:10 < 2:4; label put 4:0 < 4:9; define D 5:8 < 7:4; "
        "label lab 6:0; define E 6:11 < 7:6; constant v 8:0 < 7:8",
    ),
    "a macro that defines what its parameter names": (
        "sjasmplus",
        " macro def n| define n 1| endm",
        "macro def 1:7; parameter n 1:11 < 2:8",
    ),
    "defaults, overloads and another letter case": (
        "sjasm",
        " macro put a1=one, b1| db a1,b1| endmacro|one = 1| PUT 1,2| macro put 1| endmacro|x:=3",
        "macro put 1:7 6:7 < 5:1; parameter a1 1:11 < 2:4; parameter b1 1:19 < 2:7; "
        "constant one 4:0 < 1:14; variable x 8:0",
    ),
    "an instruction or directive is not the label of its name": (
        "msxbench",
        "nop: nop|org: dw nop| org org",
        "label nop 1:0 < 2:8; label org 2:0 < 3:5",
    ),
    "a block in a macro": (
        "msxbench",
        "x: dw x| macro two x| dup 2| db x| edup| db x| endm| two 1| dw x",
        "label x 1:0 < 1:6 9:4; macro two 2:7 < 8:1; parameter x 2:11 < 4:4 6:4",
    ),
    "a constant that is looked up through an argument": (
        "msxbench",
        " module mm|k equ 1| macro put v| db v,k| endm| put k| endmodule|k equ 2",
        "module mm 1:8; constant k 2:0 < 4:6 6:5; macro put 3:7 < 6:1; parameter v 3:11 < 4:4; "
        "constant k 8:0",
    ),
    "a label that a macro puts together, and that has no place": (
        "sjasmplus",
        " macro mk n|x_n = 1| endm| mk one| dw x_one",
        "macro mk 1:7 < 4:1; parameter n 1:10; variable x_one 2:0 < 5:4",
    ),
    "a name in a macro and the same in its argument": (
        "sjasmplus",
        "one: nop|.k: nop| macro put v|.k: dw v,.k| endm| put one.k",
        "label one 1:0 < 6:5; label .k 2:1 < 6:9; macro put 3:7 < 6:1; parameter v 3:11 < 4:7; "
        "label .k 4:1 < 4:10",
    ),
    "sdas": (
        "sdas",
        " .area A (ABS)|ff:: ld a,#ff|1$: jr 1$| .if 0| jr 1$| .endif|n = 5",
        "label ff 2:0 < 2:11; label 1$ 3:0 < 3:7 5:4; variable n 7:0",
    ),
    "a number in hexadecimal is no name": (
        "msxbench",
        "ff: if 0| dw #ff| endif",
        "label ff 1:0",
    ),
    "a local label with its parent": (
        "tniasm",
        "draw: nop|draw.old: nop| jp draw.old",
        "label draw 1:0 < 2:0 3:4; label .old 2:5 < 3:9",
    ),
    "glass": (
        "glass",
        "r1: equ hl| inc r1|mc: macro ?a| db ?a| endm| mc 1|pp: proc|lb: nop| endp| jp pp.lb",
        "define r1 1:0 < 2:5; macro mc 3:0 < 6:1; parameter ?a 3:10 < 4:4; label pp 7:0 < 10:4; "
        "label lb 8:0 < 10:7",
    ),
    "pasmo": (
        "pasmo",
        "bare| jp bare|mc macro| local lb|lb: jp lb| endm| mc| mc|v defl 1|v defl v+1",
        "label bare 1:0 < 2:4; macro mc 3:0 < 7:1 8:1; label lb 5:0 < 4:7 5:7; "
        "variable v 9:0 10:0 < 10:7",
    ),
    "several in a statement": (
        "z88dk",
        " defc one = 1, two = 2| defgroup { a1, a2 }| ld a,two+a2",
        "constant one 1:6; constant two 1:15 < 3:6; constant a1 2:12; constant a2 2:16 < 3:10",
    ),
    "a local label after a skipped global one": (
        "asmsx",
        " .org 100h|one: nop|@@l: jr @@l| ifdef no|two: jr @@l| endif",
        "label one 2:0; label @@l 3:2 < 3:10; label two 5:0; unresolved @@l 5:8",
    ),
    "a global label with its instruction straight after it": (
        "zma",
        " scope s|lp::nop| endscope| jp lp",
        "module s 1:7; label lp 2:0 < 4:4",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_names_of(tmp_path, case):
    dialect, source, expected = CASES[case]
    assert summary(index_of(tmp_path, dialect, source)) == set(expected.split("; "))


def test_a_file_in_a_skipped_branch_is_read_too(tmp_path):
    (tmp_path / "b.asm").write_text(" jp go\n")
    index = index_of(tmp_path, "msxbench", 'go: if 0| include "b.asm"| incbin "a.asm"| endif')
    assert [use.path.name for use in index.by_key["go"].uses] == ["b.asm"]


def test_only_an_include_brings_in_a_skipped_file(tmp_path):
    (tmp_path / "b.asm").write_text("")
    index = index_of(tmp_path, "msxbench", ' if 0| incbin "b.asm"| endif')
    assert [path.name for path in index.lines] == ["a.asm"]


def test_a_label_that_is_skipped_has_a_key_and_a_local_one_its_own_length(tmp_path):
    index = index_of(tmp_path, "tniasm", "draw: nop|draw.old: nop| if 0|gone: nop| endif")
    assert [name.keys for name in index.names] == [["draw"], ["draw.old"], ["gone"]]
    assert index.names[1].place[1:] == (1, 5, 3)


def test_a_line_has_the_scope_of_the_statement_at_or_above_it(tmp_path):
    index = index_of(tmp_path, "msxbench", "one: nop|two: nop")
    scopes = [index.scope_at(tmp_path / "a.asm", line) for line in (0, 1, 9)]
    assert [scope.parent for scope in scopes] == ["one", "two", "two"]


def test_a_macro_knows_its_last_line_and_its_first_parameters(tmp_path):
    source = " macro put v| db v| endmacro| macro put v,w| endmacro| macro none| endmacro| nop"
    macros = index_of(tmp_path, "sjasm", source).macros
    assert [(each.last_line, list(each.parameters)) for each in macros.values()] == [
        (2, ["v"]),
        (6, []),
    ]


def test_a_name_ends_a_text_only_as_a_whole_part():
    cases = {"a.Go": True, "go": True, "1>go": True, "ago": False, "a.no": False}
    assert {text: ends_with_name(text, "go") for text in cases} == cases
    assert not ends_with_name("a.", "")
