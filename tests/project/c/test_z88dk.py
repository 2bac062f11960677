"""The map that z88dk's `zcc -m` writes, for a ROM of a few bytes."""

import re

import pytest

from msxbench import Machine
from msxbench.project.targets import load
from tests.folders import HEAD_BYTES, refusal
from tests.project.c.formats import spelt

SOURCE = "int total;\nint add(int a, int b) {\n  return a - b;\n}\nvoid main(void) {\n}\nchar t[3];"
# call main; add: pop bc, pop de, pop hl, push hl, push de, push bc, sbc hl,de, ret; main: jr $
CODE = bytes.fromhex("cd1d40 c1d1e1e5d5c5 b7ed52c9 18fe 00c9")
ROM = (HEAD_BYTES + CODE).ljust(0x4000, b"\xff")


def record(text):
    name = re.sub(r"[\W_]", lambda match: f"_{ord(match[0]):02x}", text)
    return f"__CDBINFO__{name} = $0001 ; const, public, , game_c, , game.c:1\n"


MAP = f"""\
_add     = $4013 ; addr, public, , game_c, code_compiler, game.c::add::0::0:2
_main    = $401D ; addr, public, , game_c, code_compiler, game.c::main::0::1:5
_total   = $C000 ; addr, public, , game_c, bss_compiler, game.c:7

i_2      = $4019 ; addr, local, , game_c, code_compiler, game.c:3
__C_LINE_3_game_2ec = $4019 ; addr, local, , game_c, code_compiler, game.c::add::1::1:3
{record("S:G$total$0_0$0({2}SI:S),E,0,0")}\
__code_compiler_tail = $401F ; const, public, def, , ,
"""


@pytest.fixture
def mapped(project):
    def make(more="", text=MAP):
        project({"game.c": SOURCE, "lib.asm": "nop\nret", "game.map": text + more, "game.rom": ROM})
        return load("game.rom")

    return make


def lines(program):
    return [(each.address, each.span.line) for each in program.placed]


def test_a_map_gives_lines_sizes_and_types(mapped):
    program = mapped()
    assert [each.span.line for each in program.placed] == [2] * 6 + [3] * 3 + [5, 1]
    assert [(x.name, x.address, x.offset, x.span.line) for x in program.labels] == [
        ("add", 0x4013, 0x13, 2),
        ("main", 0x401D, 0x1D, 5),
        ("total", 0xC000, -1, 1),
    ]
    assert (program.extents["add"].size, program.extents["total"].size) == (10, 2)
    assert Machine(program).call("add", 5, 12, memory={"total": -2}).value == -7


def test_local_names_and_constants(mapped):
    program = mapped(
        "_add = $FF004020 ; addr, local, , other_c, code_compiler, gone.c:1\n"
        "_t = $C002 ; addr, local, , game_c, bss_compiler, game.c:1\n"
        "_u = $C006 ; addr, local, , game_c, bss_compiler, game.c:1\n"
        "SIZE = $12345 ; const, local, , game_c, , game.c:1\n"
        "_N = $5000 ; const, public, , game_c, , game.c:1\n"
        + record("S:Fgame$t$0_0$0({3}DA3d,SC:U),E,0,0")
        + record("S:Lgame.add$total$1_0$0({4}SL:S),B,1,2")
        + record("S:G$gone$0_0$0({2}SI:S),E,0,0")
        + record("X:unknown")
    )
    assert [label.name for label in program.labels] == [
        "add",
        "main",
        "total",
        "add@other_c",
        "t",
        "u",
    ]
    assert program.label_named["add@other_c"][1:] == (0x4020, 0x20, None)
    assert [program.symbols[name] for name in ("SIZE", "_N", "i_2")] == [0x2345, 0x5000, 0x4019]
    assert lines(program)[-2:] == [(0xC000, 1), (0xC002, 7)]
    types = {name: spelt(kind) for name, kind in program.declarations.variables.items()}
    assert (types, program.declarations.locals) == ({"total": "i16", "t": "[3]u8"}, {})


def test_without_a_type_a_variable_reaches_to_the_next_label(mapped):
    tail = (
        "__bss_tail = $C005 ; const, public, def, , ,\n__far_tail = $D000 ; const, public, def, , ,"
    )
    assert mapped(tail, MAP.replace("__CDBINFO__", "x")).extents["total"].size == 5


def test_assembly_has_lines_only_where_the_map_gives_them(mapped):
    label = "_lib = $401F ; addr, public, , lib, code_user, lib.asm:1\n"
    label += "__user_tail = $4021 ; const, public, def, , ,\n"
    line = "__{}_LINE_x = ${:X} ; addr, local, , lib, {}, {}\n".format
    useless = line("ASM", 0x401F, "data", "lib.asm:1") + line("ASM", 0x401F, "code", "lib.asm:0")
    useless += line("ASM", 0x401F, "code", "gone.asm:1") + line("ASM", 0x401F, "code", "")
    assert lines(mapped(label + useless))[-2:] == [(0x401D, 5), (0xC000, 1)]
    useful = line("ASM", 0x401F, "BANK_1", '"lib.asm":2') + line("ASM", 0x401F, "code", "lib.asm:1")
    useful += line("C", 0x4020, "code", "game.c:6") + line("ASM", 0x4020, "code", "lib.asm:9")
    assert lines(mapped(label + useful))[-3:-1] == [(0x401F, 2), (0x4020, 6)]


def test_the_labels_of_sdcc_tell_that_compiler(mapped):
    program = mapped("l_main_00103 = $401D ; addr, local, , game_c, code_compiler, game.c:5")
    assert program.declarations.signature("add").convention == 0
    assert len(program.labels) == 3


def test_a_map_of_assembly_is_passed_over_and_a_wrong_one_refused(mapped):
    assert mapped(text=MAP.replace("_main ", "_start ")).symbols == {}
    advice = "; build the program again, or delete that file"
    other = refusal(mapped, text=MAP.replace("$401D", "$421D"))
    assert other == f"game.map is of another build than game.rom{advice}"
    assert (
        refusal(mapped, "_x = ") == f"game.map:9 is damaged: this is no line of a z88dk map{advice}"
    )


def test_a_public_name_comes_before_a_local_one(mapped):
    local = "_main = $4020 ; addr, local, , other_c, code_compiler, gone.c:1\n"
    program = mapped(text=local + MAP)
    assert (program.symbols["main"], program.symbols["main@other_c"]) == (0x401D, 0x4020)
