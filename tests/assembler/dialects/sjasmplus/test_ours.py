"""What our dialect adds: real numbers, cartridges, banks, RAM, and the source map."""

import math
import pickle

from tests.assembler.building import errors_of, hex_of, program_of


def test_the_cosine_table_is_three_lines():
    program = program_of(" dup 128,i¦ db ceil(72*cos(i*pi/256))¦ edup")
    assert list(program.data) == [math.ceil(72 * math.cos(i * math.pi / 256)) for i in range(128)]
    assert sum(program.data) == 5964


def test_real_functions_and_constants():
    source = (
        "k equ 2.5¦ db round(k), round(-k), floor(-0.5), sqrt(81), k*2, 5/2, round(10*sin(pi/2))"
    )
    assert hex_of(source) == "03 fd ff 09 05 02 0a"
    assert hex_of("pi equ 3¦cos: db pi,cos") == "03 00"


def test_org_in_a_cartridge_is_a_place_in_the_rom():
    program = program_of(" cartridge 0¦ org 8000h¦ db 1¦ org 0c000h¦v: ds 2")
    assert (len(program.data), program.data[0x4000], program.symbols["v"]) == (0x8000, 1, 0xC000)


def test_banks_go_on_where_they_left_off_and_labels_know_them():
    source = ' cartridge 0,"ascii8"¦ bank 5,0a000h¦a5: db 1¦ bank 0¦ db $$a5¦ bank 5¦b5: dw b5'
    program = program_of(source)
    assert len(program.data) == 0x20000
    assert program.data[16] == 5
    assert program.data[5 * 0x2000 :][:3] == b"\x01\x01\xa0"
    assert program.label_named["b5"][1:3] == (0xA001, 5 * 0x2000 + 1)


def test_ram_blocks_continue_each_other_and_emit_nothing():
    source = " struct p¦x db 1¦y dw 2¦ ends¦ ram¦v: ds 2¦ endram¦ nop¦ ram¦w: p¦ endram¦ db $"
    program = program_of(source)
    assert program.data.hex(" ") == "00 01"
    assert (program.symbols["v"], program.symbols["w.y"]) == (0xC000, 0xC003)
    variables = [(p.address, p.size) for p in program.placed if p.kind == "variable"]
    assert variables == [(0xC000, 2), (0xC002, 3)]


def test_the_source_map_has_lines_kinds_and_expansions():
    program = program_of(" macro m¦ ret ; why¦ endm¦ org 100h¦go: m¦ db 1,2¦ ds 108h-$")
    rows = [(p.offset, p.address, p.size, p.kind, p.span.line) for p in program.placed]
    assert rows == [(0, 0x100, 1, "code", 2), (1, 0x101, 2, "data", 6), (3, 0x103, 5, "padding", 7)]
    span = program.placed[0].span
    assert (span.text, span.expansion.what, span.expansion.used_at.line) == (
        " ret ; why",
        "macro 'm'",
        5,
    )
    assert pickle.loads(pickle.dumps(program)).labels[0].span.line == 5


def test_a_mnemonic_in_column_0_is_fine_if_it_is_used_as_a_label():
    assert hex_of("ret¦ jp ret") == "c3 00 00"


def test_all_errors_are_reported_in_order_in_the_form_that_editors_read():
    source = " macro lookup¦        ld hl,cos_tabel¦ endm¦cos_table: db 300¦ lookup¦ foo"
    errors = errors_of(source)
    assert [error.span.line for error in errors] == [4, 2, 6]
    head, text, marks, expansion = str(errors[1]).splitlines()
    assert head.endswith(
        "main.asm:2:15: error: unknown symbol 'cos_tabel'; did you mean 'cos_table'?"
    )
    assert (text, marks) == ("        ld hl,cos_tabel", "              ^^^^^^^^^")
    assert expansion.startswith("  in macro 'lookup', used at ")


def test_a_division_within_a_real_function_keeps_its_fraction():
    assert hex_of(" db round(100 * cos(1 / 3 * pi)), ceil(1 / 2), 1 / 2") == "32 01 00"


def test_an_error_in_a_macros_argument_marks_the_operands_as_written():
    (error,) = errors_of(" macro m v¦ ld a,v¦ endm¦ m 300")
    assert (error.span.line, error.span.column, error.span.length) == (2, 5, 3)
