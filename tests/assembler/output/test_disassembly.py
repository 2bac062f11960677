"""From bytes to source. The expected text is worked out from Zilog's table."""

import pytest

from msxbench.assembler.output import disassembly
from msxbench.assembler.output.disassembly import Stretch, disassemble, reachable_code
from msxbench.program import Label, Placed, Program


def text_of(code, *stretches, **more):
    """The lines after the heading, without comments and indents, and with | between them."""
    program = Program(bytes.fromhex(code), **more)
    stretches = stretches or [Stretch(0, len(program.data), 0x4000, [0x4000])]
    lines = list(disassemble(program, stretches))[1:]
    return "|".join(line.partition(";")[0].strip() for line in lines)


def placed(offset, address, size, kind="code"):
    return Placed(offset, address, size, kind, None)


def test_a_whole_source_has_a_heading_origins_labels_and_addresses():
    program = Program(bytes.fromhex("4142 3a0740 18fb 07 c9"), name="é")
    banks = [Stretch(0, 8, 0x4000, [0x4002], 2, "bank0_"), Stretch(8, 1, 0x8000, name="bank1_")]
    assert list(disassemble(program, banks)) == [
        "; \\xe9, 9 bytes",
        "",
        "        org $4000  ; bank0",
        "        db $41,$42",
        "bank0_code_4002:",
        "        ld a,(bank0_data_4007)          ; 4002",
        "        jr bank0_code_4002              ; 4005",
        "",
        "bank0_data_4007:",
        "        db $07",
        "",
        "        org $8000  ; bank1",
        "        db $C9",
    ]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("3e40 c9 00", "ld a,$40|ret||db $00"),
        ("210140 c9", "ld hl,$4001|ret|"),  # no label fits inside an instruction
        ("21ff3f 210740 c9", "ld hl,$3FFF|ld hl,$4007|ret|"),  # nor just outside
        ("dd360102 c9", "ld (ix+1),$02|ret|"),
        ("00 ed4c c9", "nop|db $ED,$4C,$C9"),  # an assembler writes ED 44 for `neg`
        ("00 c300", "nop|db $C3,$00"),
        ("2801 3ec9 c9", "jr z,$4003|ld a,$C9|ret|"),
        ("c30440 21 00 18fc", "jp code_4004||data_4003:|db $21|code_4004:|nop|jr data_4003|"),
    ],
)
def test_code_is_what_the_entry_leads_to_and_would_assemble_back(code, expected):
    assert text_of(code) == f"|org $4000|code_4000:|{expected}"


def test_a_relative_jump_round_the_end_of_memory_is_data():
    assert text_of("18fc", Stretch(0, 2, 0, [0])) == "|org $0000|data_0000:|db $18,$FC"
    assert text_of("187f", Stretch(0, 2, 0, [0])) == "|org $0000|code_0000:|jr $0081|"


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("3c 3d c9 04 05 e9", "inc a|dec a|ret||inc b|dec b|jp (hl)|"),
        ("3c c9", "db $3C,$C9"),  # too short
        ("3c 00 3d c9", "db $3C,$00,$3D,$C9"),  # `nop` is unlikely
        ("3c 3d c8", "db $3C,$3D,$C8"),  # no end
        ("3e00 3d c9", "ld a,$00|dec a|ret|"),
        ("3c" * 200 + "c9", "ds 200,$3C|db $C9"),
        ("3c" * 199 + "c9", "inc a|" * 199 + "ret|"),
    ],
    ids=range(7),
)
def test_what_follows_code_and_reads_like_a_routine_is_one(rest, expected):
    assert text_of("c9" + rest) == f"|org $4000|code_4000:|ret||{expected}"


def test_routines_are_guessed_at_the_start_and_after_any_code():
    assert text_of("3c3dc9 00 c9 0405c9", Stretch(0, 8, 0, [4])) == (
        "|org $0000|inc a|dec a|ret||db $00|code_0004:|ret||inc b|dec b|ret|"
    )


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (bytes(15) + b"\1\2", "db " + "$00," * 15 + "$01|db $02"),
        (b"\1" + bytes(16) + b"\xab", "db $01|ds 16,$00|db $AB"),
        (b"\0Hello!\0Hello", 'db $00|db "Hello!"|db $00,$48,$65,$6C,$6C,$6F'),
    ],
)
def test_data_is_rows_runs_and_text(data, expected):
    stretch = Stretch(0, len(data), 0, header=len(data))
    assert text_of(data.hex(), stretch) == f"|org $0000|{expected}"


def test_a_header_may_be_labelled_to_its_last_byte():
    assert text_of("0102 2a0100 2a0300 c9", Stretch(0, 9, 0, [2], 2)) == (
        "|org $0000|db $01|data_0001:|db $02|code_0002:|ld hl,(data_0001)|ld hl,($0003)|ret|"
    )


def test_a_source_map_says_what_is_code():
    marks = [
        placed(0, 0x4000, 1),
        placed(1, 0x4001, 1, "data"),
        placed(2, 0x100, 1),  # it runs elsewhere
        placed(3, 0x8000, 2),
        placed(-1, 0xC000, 1, "variable"),
    ]
    stretches = Stretch(0, 3, 0x4000, [0x4001]), Stretch(3, 3, 0x8000)
    assert text_of("3c3d04 05c9c9", *stretches, placed=marks) == (
        "|org $4000|inc a|data_4001:|db $3D,$04||org $8000|dec b|ret||db $C9"
    )


def test_a_programs_own_names_are_used_where_they_can_be():
    labels = [
        Label("hl", 0x4000, 0),
        Label("low", 0x4000, 0),
        Label("a b", 0x4000, 0),
        Label("main.go", 0x4000, 0),
        Label("second", 0x4000, 0),
        Label("operand", 0x4001, 1),
        Label("score", 0xC000),
        Label("score", 0xC001),
        Label("table", 0x400A),
        Label("copied", 0x4003, 6),
        Label("data_400B", 0xD000),
    ]
    assert text_of("3a00c0 320140 210b40 c9 07 00", labels=labels) == (
        "operand: equ $4001|score: equ $C000|copied: equ $4003|data_400B: equ $D000||org $4000|"
        "main.go:|ld a,(score)|ld (operand),a|ld hl,$400B|ret||table:|db $07,$00"
    )


def test_code_and_labels_count_from_the_start_of_their_stretch():
    stretches = Stretch(0, 1, 0x4000), Stretch(1, 2, 0x8000)
    more = {"placed": [placed(2, 0x8001, 1)], "labels": [Label("x", 0x8001, 2), Label("y", 0x4000)]}
    assert text_of("0102c9", *stretches, **more) == "|org $4000|y:|db $01||org $8000|db $02|x:|ret|"
    assert text_of("0102", labels=[Label("x", 0x4001, 0)]).startswith("x: equ $4001|")


def test_the_first_instruction_after_a_header_has_no_label_inside():
    assert text_of("01 c30100", Stretch(0, 4, 0, [1], 1)) == (
        "|org $0000|db $01|code_0001:|jp code_0001|"
    )


def test_a_label_goes_to_the_bank_of_its_offset():
    banks = [Stretch(n, 1, 0x8000, name=f"bank{n}_") for n in range(2)]
    labels = [Label("one", 0x8000, 1), Label("zero", 0x8000, 0), Label("window", 0x8000)]
    assert text_of("0102", *banks, labels=labels) == (
        "window: equ $8000||org $8000|zero:|db $01||org $8000|one:|db $02"
    )


def test_reachable_code_makes_no_guesses():
    program = Program(bytes.fromhex("00 c9 3c3dc9 e9"))
    found = reachable_code(program, Stretch(1, 5, 0x100, [0x100, 0x104, 0x105]))
    assert [(each.address, str(each)) for each in found] == [(0x100, "ret"), (0x104, "jp (hl)")]


NOT_DECODED = "; The rest is not decoded, as the source would be too large to assemble."


def banks_decoded(monkeypatch, limit, value):
    """Of three banks of 65 bytes. Each has 3 lines of 0, 17 and 17 characters when decoded."""
    monkeypatch.setattr(disassembly, limit, value)
    program = Program(b"\7" * 195, name="p")
    lines = list(disassemble(program, [Stretch(65 * n, 65, 0, header=65) for n in range(3)]))
    count = lines.count("        ds 65,$07")
    plain = ["", "        org $0000", f'        dh "{"07" * 64}"', '        dh "07"']
    assert lines[1 + 3 * count :] == (["", NOT_DECODED, *plain * (3 - count)] if count < 3 else [])
    return count


def test_banks_past_the_limit_of_lines_are_plain_hexadecimal(monkeypatch):
    counts = [banks_decoded(monkeypatch, "_MOST_LINES", most) for most in (3, 4, 9, 10)]
    assert counts == [0, 1, 2, 3]


def test_no_bank_is_read_once_the_instructions_alone_pass_that_limit(monkeypatch):
    monkeypatch.setattr(disassembly, "_MOST_LINES", 2)
    banks = [Stretch(n, 1, 0, [0]) for n in range(5)]
    assert len(disassembly._readings(Program(b"\xc9" * 5), banks)) == 3


def test_room_is_kept_for_the_banks_that_are_left(monkeypatch):
    needed = 16 + 40 + 2 * 144  # the heading, a bank, and two rows; a line's end counts as 2
    counts = [banks_decoded(monkeypatch, "_MOST_CHARACTERS", needed + n) for n in (-1, 0)]
    assert counts == [0, 3]
