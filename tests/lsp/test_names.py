"""Definitions, references, renaming, the outline and completion."""

import pytest

from tests.lsp.editing import Editing, Refused

MAIN = """\
        org 0x4000
        db "AB"
        dw start
        include "parts/enemy.asm"
        struct Point
x       byte
y       byte
        ends
        macro wait count
        ld b,count
.again  djnz .again
        endm
start:  call enemy.move         ; not this start
.loop   ld a,(player.y)
        ld a,(ix+Point.y)
        wait LIVES
        wait 2
        jp enemy.move.loop
other:
.loop   jr .loop
        if 0
        jp start
        endif
        db "start"
player  Point
LIVES   equ 3
count   equ 9
"""
ENEMY = """\
        module enemy
move:   nop
.loop   djnz .loop
start:  jp move
        jp start
        jp @start
        endmodule
"""
PART = "parts/enemy.asm"


@pytest.fixture(params=["whole", "with errors"])
def game(tmp_path, request):
    editing = Editing(tmp_path, {"main.asm": MAIN, PART: ENEMY}).open(PART).open("main.asm")
    if request.param == "with errors":
        editing.replace("main.asm", "equ 9\n", "equ 9\n ld a,(\n jp nowhere\n")
        assert len(editing.errors("main.asm")) == 2
    return editing


def test_definitions_follow_the_assemblers_scopes(game):
    for name, marked, expected in [
        ("main.asm", "dw s|tart", "main.asm:13:1"),
        ("main.asm", "dw start|", "main.asm:13:1"),
        ("main.asm", "call e|nemy.move", f"{PART}:1:16"),
        ("main.asm", "call enemy.m|ove", f"{PART}:2:1"),
        ("main.asm", "move.l|oop", f"{PART}:3:2"),
        ("main.asm", "jr |.loop", "main.asm:20:2"),
        ("main.asm", "djnz .a|gain", "main.asm:11:2"),
        ("main.asm", "(player.|y", "main.asm:7:1"),
        ("main.asm", "(p|layer.y", "main.asm:25:1"),
        ("main.asm", "player  P|oint", "main.asm:5:16"),
        ("main.asm", "w|ait 2", "main.asm:9:15"),
        ("main.asm", "b,c|ount", "main.asm:9:20"),
        ("main.asm", "wait L|IVES", "main.asm:26:1"),
        ("main.asm", "parts/e|nemy", f"{PART}:1:1"),
        (PART, "jp s|tart", f"{PART}:4:1"),
        (PART, "jp @s|tart", "main.asm:13:1"),
    ]:
        assert game.definition(name, marked) == [expected], marked
    assert game.definition("main.asm", "this s|tart") == []


def test_references_leave_out_comments_strings_and_namesakes(game):
    assert game.references("main.asm", "s|tart:") == [
        "main.asm:3:12",
        "main.asm:22:12",
        f"{PART}:6:13",
    ]
    assert game.references("main.asm", "|y       byte") == ["main.asm:14:22", "main.asm:15:24"]
    assert game.references("main.asm", "c|ount   equ") == []


def test_rename_changes_each_part_of_a_dotted_name(game):
    main = game.text("main.asm")
    assert game.renamed(PART, "m|ove:", "go") == {
        "main.asm": main.replace("move", "go"),
        PART: ENEMY.replace("move", "go"),
    }
    assert game.renamed(PART, "module e|nemy", "foe") == {
        "main.asm": main.replace("enemy.move", "foe.move"),
        PART: ENEMY.replace("enemy", "foe"),
    }
    assert game.renamed(PART, "djnz .l|oop", ".next") == {
        "main.asm": main.replace("move.loop", "move.next"),
        PART: ENEMY.replace("loop", "next"),
    }
    for marked, old in ("w|ait 2", "wait"), ("P|oint", "Point"), ("a|gain", "again"):
        assert game.renamed("main.asm", marked, "new") == {"main.asm": main.replace(old, "new")}


@pytest.mark.parametrize(
    ("new", "reason"),
    [("other", "already defined"), ("hl", "register"), ("a b", "cannot be"), ("move", "means")],
)
def test_a_rename_that_would_change_the_program_is_refused(tmp_path, new, reason):
    files = {"main.asm": MAIN, PART: ENEMY.replace("@start", "other")}
    editing = Editing(tmp_path, files).open("main.asm")
    with pytest.raises(Refused, match=reason):
        editing.renamed("main.asm", "|other:" if new == "move" else "s|tart:", new)


def test_a_name_that_a_macro_puts_together_is_not_renamed(tmp_path):
    source = " macro go n\n jp state_n\n endm\nstate_1: go 1\n"
    editing = Editing(tmp_path, {"main.asm": source}).open("main.asm")
    assert editing.errors("main.asm") == []
    with pytest.raises(Refused, match="unknown symbol"):
        editing.renamed("main.asm", "s|tate_1", "first")


def test_rename_reaches_skipped_files_and_other_programs(tmp_path):
    files = {
        ".git/HEAD": "",
        "one.asm": ' org 0x4000\n include "both.asm"\n if 0\n include "off.asm"\n endif\n',
        "two.asm": ' org 0x8000\n include "both.asm"\n call shared\n',
        "three.asm": " org 0x8000\nshared: jp shared\n",
        "both.asm": "shared: ret\n",
        "off.asm": " jp shared\n",
    }
    renamed = Editing(tmp_path, files).open("one.asm").renamed("both.asm", "s|hared", "common")
    changed = "two.asm", "both.asm", "off.asm"
    assert renamed == {name: files[name].replace("shared", "common") for name in changed}


def test_a_refusal_comes_before_the_new_name_is_asked_for(tmp_path):
    editing = Editing(tmp_path, {"main.asm": "1: nop\n"}).open("main.asm")
    with pytest.raises(Refused, match="numbered label"):
        editing.at("prepareRename", "main.asm", "|1")


@pytest.mark.parametrize(
    ("dialect", "one", "two"),
    [
        *(
            (name, "one:\n.lp: djnz .lp\n", "two:\n.lp: jr .lp\n")
            for name in ("msxbench", "sjasmplus", "sjasm", "tniasm", "gasm80")
        ),
        ("asmsx", "one:\n@@lp: djnz @@lp\n", "two:\n@@lp: jr @@lp\n"),
        ("z88dk", "one:\n@lp: djnz @lp\n", "two:\n@lp: jr @lp\n"),
        ("glass", "one: proc\nlp: djnz lp\n endp\n", "two: proc\nlp: jr lp\n endp\n"),
        ("zma", " scope s\nlp: djnz lp\n endscope\none:\n", " scope t\nlp: jr lp\n endscope\n"),
        (
            "pasmo",
            "one: proc\n local lp\nlp: djnz lp\n endp\n",
            "two: proc\n local lp\nlp: jr lp\n endp\n",
        ),
    ],
)
def test_local_labels_in_each_dialect(tmp_path, dialect, one, two):
    head = " org 256\n" if dialect != "zma" else ""
    project = f'source = "main.asm"\ndialect = "{dialect}"\n'
    files = {"main.asm": f"{head}{one}{two} jp one\n", "msxbench.toml": project}
    editing = Editing(tmp_path, files).open("main.asm")
    assert editing.errors("main.asm") == []
    renamed = editing.renamed("main.asm", "l|p: djnz", "back")["main.asm"]
    assert renamed == f"{head}{one.replace('lp', 'back')}{two} jp one\n"
    renamed = editing.renamed("main.asm", "jp o|ne", "first")["main.asm"]
    assert renamed == files["main.asm"].replace("one", "first")


@pytest.mark.parametrize(
    ("dialect", "source", "marked"),
    [
        ("sjasm", " macro put old\n ld a,old\n endmacro\n put 1\n", "a,o|ld"),
        ("sdas", " .area A (ABS)\nold:: jp old\n ld hl,#old\n", "#o|ld"),
        ("pasmo", "old\n jp old\n", "jp o|ld"),
        ("tniasm", "draw: djnz .old\ndraw.old: ret\n", "z .o|ld"),
        ("tniasm", "old: djnz .lp\nold.lp: ret\n", "o|ld:"),
        ("sjasmplus", " define old 3\n ifdef old\n db old\n endif\n", "db o|ld"),
        (
            "sjasmplus",
            " struct A\nold db\n ends\n struct B\np A\n ends\nq B\n dw q.p.old\n",
            "o|ld",
        ),
        ("glass", "old: equ hl\n inc old\n", "inc o|ld"),
        ("z88dk", " defc old = 3\n ld a,old\n", "a,o|ld"),
    ],
)
def test_ways_of_defining_a_name(tmp_path, dialect, source, marked):
    files = {"a.asm": source, "msxbench.toml": f'source = "a.asm"\ndialect = "{dialect}"\n'}
    editing = Editing(tmp_path, files).open("a.asm")
    assert editing.errors("a.asm") == []
    assert editing.renamed("a.asm", marked, "fresh") == {"a.asm": source.replace("old", "fresh")}


def test_numbered_labels(tmp_path):
    editing = Editing(tmp_path, {"a.asm": "1: nop\n1: jr 1b\n jr 1f\n1: ret\n"}).open("a.asm")
    assert editing.definition("a.asm", "jr |1b") == ["a.asm:2:1"]
    assert editing.definition("a.asm", "jr |1f") == ["a.asm:4:1"]


def test_the_outline_nests(game):
    def tree(symbols):
        return [
            (s["name"], *tree(s["children"])) if "children" in s else s["name"] for s in symbols
        ]

    assert tree(game.about("documentSymbol", PART)) == [("enemy", ("move", ".loop"), "start")]
    assert tree(game.about("documentSymbol", "main.asm")) == [
        *[("Point", "x", "y"), ("wait", ".again"), ("start", ".loop"), ("other", ".loop")],
        *["player", "LIVES", "count"],
    ]


def test_workspace_symbols_need_no_open_file(tmp_path):
    editing = Editing(tmp_path, {"main.asm": MAIN, PART: ENEMY})
    found = editing.ask("workspace/symbol", query="move")
    assert [each["name"] for each in found] == ["enemy.move", "enemy.move.loop"]


def test_completion_offers_what_is_in_scope(game):
    inside = game.completions(PART, "jp |move")
    assert {"move", "start", "@start", "move.loop", "LIVES"} <= inside
    assert not {".loop", ".again", "wait", "ld"} & inside
    assert game.completions("main.asm", "jr .|loop") == {".loop"}
    assert game.completions("main.asm", "(player.|y") == {"player.x", "player.y"}
    assert {"wait", "ld", "Point", "db"} <= game.completions("main.asm", "w|ait 2")
    assert game.completions("main.asm", "not th|is") == set()
