"""Hover and inlay hints. Cycles are Zilog's T-states, and one more for each M1 cycle."""

import pytest

from tests.lsp.editing import opened, span

SOURCE = f"""\
CHPUT   equ 0x00A2
print   equ 0x00A2
WIDTH   equ 162
bios_chget equ 0x009F
zero    equ 0
minus   equ -1
        org 0x4000
; Not about work.

; ------
; Counts ```down```.
;   clobbers: b
work:   ld b,100
.loop   djnz .loop
        ret
; Adds to A.
        macro twice by, more
        inc a
.skip   add a,by
        endm
say:    twice 1, 2
        twice 3, 4
        adc a,WIDTH   ; sixteen is 10h
        call 0x005C
        call print
        jp work
        ldir
        macro many n
        rept n
        nop
        endr
        endm
        many 8
        many 9
        macro carry
        scf
        rla
        endm
        carry
table:  db {",".join("1" * 16)}
        db {",".join("2" * 17)}
        dw 0x00A2
        org 0xC000
; Lives.
lives:  ds 1
"""


@pytest.fixture(scope="module")
def editing(tmp_path_factory):
    editing = opened(tmp_path_factory.mktemp("hover"), SOURCE)
    assert editing.errors("a.asm") == []
    return editing


def parts(editing, marked):
    text = editing.hover("a.asm", marked)
    return text and text.replace(f"{editing.folder}/", "").split("\n\n")


def block(text):
    return f"```\n{text}\n```"


def test_the_answer_is_markdown(editing):
    value = "`C9`, 1 byte at $4004\n\n11 MSX cycles\n\nChanges no flags"
    assert editing.at("hover", "a.asm", " r|et") == {
        "contents": {"kind": "markdown", "value": f"{block('ret')}\n\n{value}"}
    }


def test_a_label_has_its_value_size_bank_and_header(editing):
    assert parts(editing, "jp w|ork") == [
        block("work = $4000 (16384)"),
        "routine, 5 bytes, bank 0 (8 KB), at $0 in the file; `a.asm:13`",
        "````\nCounts ```down```.\n  clobbers: b\n````",
    ]
    assert parts(editing, "djnz .l|oop")[0] == block("work.loop = $4002 (16386)")


def test_a_constant_has_its_value(editing):
    assert parts(editing, "z|ero") == [block("zero = $0000 (0)"), "constant; `a.asm:5`"]
    assert parts(editing, "m|inus") == [block("minus = -1"), "constant; `a.asm:6`"]
    assert parts(editing, "a,W|IDTH") == [block("WIDTH = $00A2 (162)"), "constant; `a.asm:3`"]


def test_a_macro_has_its_parameters_and_where_it_is_used_its_code(editing):
    head = [block("macro twice by, more"), "macro; `a.asm:17`", block("Adds to A.")]
    assert parts(editing, "macro t|wice") == head
    assert parts(editing, "t|wice 3") == [
        *head,
        block("inc a\nadd a,n"),
        "`3C C6 03`, 3 bytes at $4008",
        "13 MSX cycles",
        "Changes flags S Z H P/V N C",
    ]
    assert parts(editing, "a,b|y") == [block("by"), "parameter; `a.asm:17`"]
    assert "one of 2 expansions" in parts(editing, ".s|kip")[1]


def test_an_instruction_has_its_bytes_cycles_and_flags(editing):
    assert parts(editing, "a|dc") == [
        block("adc a,n"),
        "`CE A2`, 2 bytes at $400B",
        "8 MSX cycles",
        "Changes flags S Z H P/V N C; reads C",
    ]
    assert parts(editing, "d|jnz")[2:] == ["14 MSX cycles if taken, 9 if not", "Changes no flags"]
    assert parts(editing, "l|dir")[2] == "23 MSX cycles if it repeats, 18 the last time"
    assert parts(editing, "  c|arry")[-1] == "Changes flags H N C"  # `rla` reads what `scf` set


def test_long_code_and_data_are_cut_short(editing):
    assert parts(editing, "m|any 8")[2] == block("\n".join(["nop"] * 8))
    assert parts(editing, "m|any 9")[2].startswith("`00 00")
    assert parts(editing, "d|b 1,") == [f"`{' '.join(['01'] * 16)}`, 16 bytes at $402B"]
    assert parts(editing, "d|b 2,") == [f"`{'02 ' * 16}...`, 17 bytes at $403B"]


def test_only_the_code_of_a_line_has_a_hover(editing):
    for marked in "  |adc", "adc a,WIDTH|", "ld b,100|", "0x005C|":
        assert parts(editing, marked), marked
    assert parts(editing, "d|w 0x00A2") == parts(editing, "dw 0x00A2|")
    for marked in " | adc", "WIDTH  | ;", "is 1|0h", "Cou|nts", "o|rg", "ds 1\n|":
        assert parts(editing, marked) is None, marked


def test_an_entry_of_the_bios_is_known_by_its_name_or_by_a_call(editing):
    chput = "**CHPUT**, the BIOS entry at $00A2"
    assert parts(editing, "C|HPUT")[2] == parts(editing, "p|rint")[2] == chput
    assert parts(editing, "b|ios_chget")[2] == "**CHGET**, the BIOS entry at $009F"
    *_, entry, header = parts(editing, "0x0|05C")
    assert (entry, "clobbers: af" in header) == ("**LDIRVM**, the BIOS entry at $005C", True)
    assert [len(parts(editing, marked)) for marked in ("j|p work", "d|w")] == [4, 1]


def test_what_the_bios_lacks_and_what_is_the_programs_own(tmp_path):
    source = "CHPUT equ 0xA2\n org 0xA2\nown: call CHPUT\n call 0x0008\n call 0x00A3\n"
    editing = opened(tmp_path, source)
    assert [len(parts(editing, marked)) for marked in ("C|HPUT", "c|all C", "0x0|0A3")] == [2, 4, 4]
    lacking = ["**SYNCHR**, the BIOS entry at $0008", "The built-in BIOS lacks it."]
    assert parts(editing, "0x0|008")[4:] == lacking


@pytest.mark.parametrize(
    ("mapper", "bank", "text"),
    [("ascii16", 3, "bank 3 (16 KB), at $C000"), ("konami", 2, "bank 2 (8 KB), at $4000")],
)
def test_a_bank_is_as_large_as_the_mappers(tmp_path, mapper, bank, text):
    source = f' cartridge far, "{mapper}"\n bank {bank},0x8000\nfar: ret\n ram\nn: ds 2\n endram\n'
    editing = opened(tmp_path, source)
    assert parts(editing, "f|ar:")[1] == f"routine, 1 byte, {text} in the file; `a.asm:3`"
    assert parts(editing, "|n:")[1] == "variable, 2 bytes; `a.asm:5`"


def test_a_define_shows_its_line_and_a_field_its_own_address(tmp_path):
    source = (
        " define TOP 3 \n struct P\nx db\ny db\n ends\n org 16\nq P\n db TOP,q.y\n push af,bc\n"
    )
    editing = opened(tmp_path, source, "sjasmplus")
    assert parts(editing, "db T|OP") == [block("define TOP 3"), "define; `a.asm:1`"]
    assert parts(editing, "q.|y")[0] == block("q.y = $0011 (17)")
    assert parts(editing, "|y db") == [block("P.y = $0001 (1)"), "field; `a.asm:4`"]
    pushes = [block("push af\npush bc"), "`F5 C5`, 2 bytes at $0014", "24 MSX cycles"]
    assert parts(editing, "p|ush")[:3] == pushes


def test_hints_give_the_cycles_of_lines_and_routines_beside_an_error(tmp_path):
    source = "work: ld b,100\n.lp djnz .lp\n ret\n macro two\n inc a\n inc a\n endm\n"
    source += "say: two\n two\n ret\ntable: db 1\n oops a"
    editing = opened(tmp_path, source)

    def hints(first, last):
        return editing.about("inlayHint", "a.asm", range=span(first, 0, 0, last))

    assert hints(1, 1) == [
        {"position": {"line": 1, "character": 12}, "label": "14/9", "paddingLeft": True}
    ]
    assert [(hint["position"]["line"], hint["label"]) for hint in hints(0, 99)] == [
        *[(0, "8"), (0, "5 bytes, 33/28 cycles"), (1, "14/9"), (2, "11"), (4, "5"), (5, "5")],
        *[(7, "10"), (7, "5 bytes, 31 cycles"), (8, "10"), (9, "11")],
    ]


def test_an_include_has_no_cost_of_its_own(tmp_path):
    editing = opened(tmp_path, ' include "b.asm"\n', b_asm=" nop\n")
    assert editing.about("inlayHint", "a.asm", range=span(0, 0, 0)) == []
    [hint] = editing.about("inlayHint", "b.asm", range=span(0, 0, 0))
    assert (hint["position"], hint["label"]) == ({"line": 0, "character": 4}, "5")


def test_a_number_with_a_sign_is_a_part_of_the_code_but_the_bioses_data_is_no_entry(tmp_path):
    editing = opened(tmp_path, " org 100h\n ld a,$10\n call 6")
    assert parts(editing, "$1|0")[1] == "`3E 10`, 2 bytes at $0100"
    assert len(parts(editing, "c|all")) == 4


def test_a_macro_on_the_first_line_of_a_file_has_its_cost(tmp_path):
    editing = opened(tmp_path, ' macro put\n nop\n endm\n include "b.asm"', b_asm=" put")
    assert [hint["label"] for hint in editing.about("inlayHint", "b.asm", range=span(0, 0, 0))] == [
        "5"
    ]
    assert editing.hover("b.asm", "p|ut").count("expansions") == 0
