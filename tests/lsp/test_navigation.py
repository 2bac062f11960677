"""Whole answers about names: ranges, kinds and details, with the protocol's numbers."""

import pytest

from tests.lsp.editing import Editing, Refused, opened, span

# SymbolKind and CompletionItemKind
MODULE, METHOD, FIELD, FUNCTION, VARIABLE, CONSTANT, STRUCT = 2, 6, 8, 12, 13, 14, 23
AS_METHOD, AS_FUNCTION, AS_KEYWORD, AS_CONSTANT, AS_STRUCT, AS_PARAMETER = 2, 3, 14, 21, 22, 25

SOURCE = """\
TOP     equ -3
        module foe
move:   nop
.loop   djnz .loop
LAST    equ 0
        ret
        endmodule
        struct Point
x       byte
        ends
        macro wait count
.again  ld b,count
        endm
1:      wait 2
table:  db 1,2
n = 1
n = n+1
start:  jp foe.move
        include "b.asm" ; more
"""


@pytest.fixture(scope="module")
def editing(tmp_path_factory):
    editing = opened(tmp_path_factory.mktemp("names"), SOURCE, b_asm=" jp start\nstop: jp start\n")
    assert editing.errors("a.asm") == []
    return editing


def test_definitions_references_and_highlights_have_exact_ranges(editing):
    a, b = (editing.document(name) for name in ("a.asm", "b.asm"))
    definition = a | {"range": span(17, 0, 5)}
    assert editing.at("definition", "b.asm", "jp s|tart") == [definition]
    assert editing.at("definition", "a.asm", "b.a|sm") == [b | {"range": span(0, 0, 0)}]
    context = {"includeDeclaration": True}
    assert editing.at("references", "a.asm", "s|tart", context=context) == [
        *(definition, b | {"range": span(0, 4, 9)}, b | {"range": span(1, 9, 14)})
    ]
    assert editing.at("documentHighlight", "a.asm", "s|tart") == [{"range": span(17, 0, 5)}]
    assert editing.at("documentHighlight", "a.asm", "|n = 1") == [
        {"range": span(*each)} for each in [(15, 0, 1), (16, 0, 1), (16, 4, 5)]
    ]
    assert editing.at("prepareRename", "a.asm", "djnz .l|oop") == span(3, 14, 18)


def test_where_there_is_no_name_the_answer_is_null(editing):
    for method in "definition", "documentHighlight", "prepareRename":
        assert editing.at(method, "a.asm", "n|op") is None
    assert editing.at("references", "a.asm", "n|op", context={"includeDeclaration": True}) is None
    with pytest.raises(Refused, match=r"^there is no name of the program here$"):
        editing.renamed("a.asm", "n|op", "x")


def test_the_cursor_may_touch_a_name_or_its_mark(editing):
    for marked, expected in [
        ("djn|z .loop", []),
        ("djnz| .loop", []),
        ("djnz |.loop", ["a.asm:4:2"]),
        ("djnz .loop|", ["a.asm:4:2"]),
        ("j|p foe", []),
        ("jp| foe", ["a.asm:2:16"]),
        ("fo|e.move", ["a.asm:2:16"]),
        ("foe.|move", ["a.asm:3:1"]),
        ("move|:", ["a.asm:3:1"]),
        ("move:| ", []),
    ]:
        assert editing.definition("a.asm", marked) == expected, marked


def symbol(name, kind, line, column, last, *children):
    """`last` is the line on which it ends."""
    whole = span(line, 0, len(SOURCE.split("\n")[last]), last)
    found = {"name": name, "kind": kind, "range": whole}
    found["selectionRange"] = span(line, column, column + len(name.lstrip(".")))
    return found | ({"children": list(children)} if children else {})


def test_the_outline(editing):
    move = symbol("move", FUNCTION, 2, 0, 3, symbol(".loop", FUNCTION, 3, 1, 3))
    assert editing.about("documentSymbol", "a.asm") == [
        symbol("TOP", CONSTANT, 0, 0, 0),
        symbol("foe", MODULE, 1, 15, 6, move, symbol("LAST", CONSTANT, 4, 0, 4)),
        symbol("Point", STRUCT, 7, 15, 9, symbol("x", FIELD, 8, 0, 8)),
        symbol("wait", METHOD, 10, 14, 12, symbol(".again", FUNCTION, 11, 1, 12)),
        symbol("table", VARIABLE, 14, 0, 14),
        symbol("n", VARIABLE, 15, 0, 15),
        symbol("n", VARIABLE, 16, 0, 16),
        symbol("start", FUNCTION, 17, 0, 19),
    ]


def test_a_search_puts_whole_matches_and_short_names_first(editing):
    for query, names in [
        ("sT", ["stop", "start", "foe.LAST"]),
        ("oe", ["foe", "foe.move", "foe.LAST", "foe.move.loop"]),
        ("ot", ["Point", "Point.x", "foe.LAST"]),
        ("count", []),
        ("1", []),
    ]:
        assert [each["name"] for each in editing.ask("workspace/symbol", query=query)] == names
    location = editing.document("a.asm") | {"range": span(14, 0, 5)}
    assert editing.ask("workspace/symbol", query="tbl") == [
        {"name": "table", "kind": VARIABLE, "location": location}
    ]


def test_a_whole_match_comes_before_a_shorter_scattered_one(tmp_path):
    editing = opened(tmp_path, "axb: nop\nlong_ab: nop\n")
    found = editing.ask("workspace/symbol", query="ab")
    assert [each["name"] for each in found] == ["long_ab", "axb"]


def items(editing, marked):
    found = editing.at("completion", "a.asm", marked)["items"]
    return {item.pop("label"): item for item in found}


def test_completion_of_an_operand(editing):
    found = items(editing, "ld b,c|ount")
    assert found["count"] == {"kind": AS_PARAMETER, "detail": "parameter "}
    assert found["TOP"] == {"kind": AS_CONSTANT}
    assert found["foe.LAST"] == {"kind": AS_CONSTANT, "detail": "$0000"}
    assert found["table"] == {"kind": AS_FUNCTION, "detail": "$0006"}
    assert items(editing, "jp |foe").keys() == {
        *("TOP", "foe.move", "foe.move.loop", "foe.LAST", "Point", "Point.x"),
        *("table", "n", "start", "stop"),
    }


def test_completion_of_a_verb(editing):
    found = items(editing, "  n|op")
    assert found["wait"] == {"kind": AS_METHOD, "detail": "macro count"}
    assert (found["djnz"], found["Point"]["kind"]) == ({"kind": AS_KEYWORD}, AS_STRUCT)
    assert not {"table", "="} & found.keys()
    assert "DJNZ" in items(editing, "TO|P")


def test_a_dotted_name_says_what_it_replaces(editing):
    edit = {"range": span(17, 11, 16), "newText": "foe.move"}
    found = items(editing, "jp foe.m|ove")
    assert found.keys() == {"foe.move", "foe.move.loop", "foe.LAST"}
    assert found["foe.move"] == {"kind": AS_FUNCTION, "detail": "$0000", "textEdit": edit}


def test_a_longer_spelling_is_offered_once_it_is_begun(tmp_path):
    source = " module foe\nmove: nop\n jp foe.m\n jp @f\n jp .\n endmodule\n"
    editing = opened(tmp_path, source)
    assert editing.completions("a.asm", "jp foe.m|") == {"foe.move"}
    assert editing.completions("a.asm", "jp |foe") == {"move"}
    assert editing.completions("a.asm", "jp .|") == set()


def test_workspace_symbols_of_a_folder_without_a_program(tmp_path):
    assert Editing(tmp_path).ask("workspace/symbol", query="") == []


def test_an_include_on_the_first_line_leads_to_its_file_and_a_macro_does_not(tmp_path):
    source = ' include "b.asm"\n macro includes\n nop\n endm\n includes ; x\n'
    editing = opened(tmp_path, source, b_asm="x: nop\n")
    assert editing.definition("a.asm", "i|nclude") == ["b.asm:1:1"]
    assert editing.definition("a.asm", "; |x") == []


def test_a_local_label_is_under_its_routine_whatever_its_key(tmp_path):
    editing = opened(tmp_path, " .org 100h\none: nop\n@@l: nop\n@@k: nop\ntwo: nop\n", "asmsx")
    one, two = editing.about("documentSymbol", "a.asm")
    assert ([each["name"] for each in one["children"]], two["name"]) == (["@@l", "@@k"], "two")


def test_the_shortest_spelling_leaves_out_the_modules_that_are_open(tmp_path):
    source = " module top\nmove: nop\n.lp: nop\nstop: jp x\n endmodule\n"
    editing = opened(tmp_path, source)
    assert editing.completions("a.asm", "jp |x") == {"move", "move.lp", "stop"}


def test_a_search_sees_an_edit_that_has_not_been_built(tmp_path):
    editing = opened(tmp_path, "x: nop\n")
    change = {"textDocument": editing.document("a.asm") | {"version": 2}}
    editing.send(
        method="textDocument/didChange", params=change | {"contentChanges": [{"text": "y:"}]}
    )
    assert [each["name"] for each in editing.ask("workspace/symbol", query="")] == ["y"]


def test_the_cursor_may_stand_before_both_marks_of_a_name(tmp_path):
    editing = opened(tmp_path, " .org 100h\none: nop\n@@l: jr  @@l\n", "asmsx")
    assert [editing.definition("a.asm", at) for at in ("jr | @@l", "jr  |@@l")] == [
        [],
        ["a.asm:3:3"],
    ]
