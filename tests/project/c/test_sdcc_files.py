"""What SDCC's linker leaves beside a ROM, written out here for a program of a few bytes."""

from pathlib import Path

import pytest

from msxbench.project.c.sdcc import read_symbols
from msxbench.project.targets import load
from tests.folders import HEAD_BYTES, check, outcome, refusal, short, write
from tests.project.c.formats import intel_hex, linker_map, listing, noi, spelt

SOURCE = """\
void f(int total); // hid
int total;
static char hid;
const char text[] = "a";
void main(void) {
    static char n;
    hid = n;
    __asm
    again: jr again
    __endasm;
}
"""
# At 4010h: call main. At 4013h, main: push af, ld a,(n), ld (hid),a, jr $, ret. At 401Dh, the text.
CODE = bytes.fromhex("cd1340 f5 3a03c0 3202c0 18fe c9 6100")
ROM = (HEAD_BYTES + CODE).ljust(0x4000, b"\xff")
SYMBOLS = {"s__CODE": 0x4010, "_main": 0x4013, "_text": 0x401D, "_total": 0xC000}
LISTING = listing("""\
.module game
.optsdcc -mz80 sdcccall(0)
.area _DATA
0||_total::
0||.ds 2
2||_hid:
2||.ds 1
3||_main_n_65536_2:
3||.ds 1
.area _CODE
;game.c:5: void main(void) {
; Function main
0||_main::
;game.c:7: hid = n;
0|F5|push af
1|3Ar03r00|ld a,(_main_n_65536_2)
4|32r02r00|ld (_hid),a
;game.c:10: __endasm;
7||again:
7|18 FE|jr again
;game.c:11: }
9|C9|ret
A||_text::
A|61|.ascii "a"
B|00|.db 0
.area _UNLINKED
0||_lost:
0|00|nop""")
CDB = """\
M:game
F:G$main$0_0$0({2}DF,SV:S),C,0,0,0,0,0
S:G$total$0_0$0({2}SI:S),E,0,0
S:Fgame$hid$0_0$0({1}SC:U),E,0,0
S:Lgame.main$n$1_0$2({1}SC:S),E,0,0
L:G$main$0$0:4013
L:XG$main$0$0:401C
L:G$total$0_0$0:C000
L:Fgame$hid$0_0$0:C002
L:Lgame.main$n$1_0$2:C003
L:C$game.c$7$1_0$2:4013
L:C$game.c$5$0_0$2:4013
L:C$game.c$10$1_0$2:401A
L:C$game.c$11$1_0$2:401C
"""
NOI, LST, HEX = (
    {"game.noi": noi(**SYMBOLS)},
    {"game.lst": LISTING},
    {"game.ihx": intel_hex({0x4010: CODE})},
)
ADVICE = "; build the program again, or delete that file"


@pytest.fixture
def built(project):
    def make(files, rom=ROM):
        project({"game.c": SOURCE, "game.rom": rom} | files)
        return load("game.rom")

    return make


def labels(program):
    return {x.name: (x.address, x.offset, x.span and x.span.line) for x in program.labels}


def placed(program):
    return [(x.address, x.size, x.kind, x.span.line) for x in program.placed]


def other_build(name, than="game.rom"):
    return f"{name} is of another build than {than}{ADVICE}"


VARIABLES = [(0xC000, 2, "variable", 2), (0xC002, 1, "variable", 3), (0xC003, 1, "variable", 6)]
BODY = [(0x4013, 1, "code", 7), (0x4014, 3, "code", 7), (0x4017, 3, "code", 7)]


def test_a_listing_gives_lines_static_names_and_sizes(built):
    program = built(NOI | LST)
    assert labels(program) == {
        "main": (0x4013, 0x13, 5),
        "main.again": (0x401A, 0x1A, 9),
        "text": (0x401D, 0x1D, 4),
        "total": (0xC000, -1, 2),
        "hid": (0xC002, -1, 3),
        "main.n": (0xC003, -1, 6),
    }
    end = [(0x401A, 2, "code", 9), (0x401C, 1, "code", 11), (0x401D, 1, "data", 4)]
    assert placed(program) == [*BODY, *end, (0x401E, 1, "data", 4), *VARIABLES]
    declared = program.declarations
    assert declared.sizes == {"text": 2, "total": 2, "hid": 1, "main.n": 1}
    assert (declared.statics, spelt(declared.type_of("text"))) == ({"main.n"}, "[2]u8")
    assert (declared.signature("main").convention, program.warnings) == (0, [])
    assert list(map(short, [*program.files, *program.sources])) == [
        "game.rom",
        "game.noi",
        "game.c",
    ]
    assert (program.label_named["_main"].name, program.extents["main"].size) == ("main", 10)


@pytest.mark.parametrize("more", [{}, NOI])
def test_a_cdb_file_gives_lines_and_types(built, more):
    program = built({"game.cdb": CDB} | more)
    assert placed(program) == [*BODY, (0x401A, 2, "code", 10), (0x401C, 1, "code", 11), *VARIABLES]
    assert labels(program)["main"] == (0x4013, 0x13, 5)
    types = {name: spelt(kind) for name, kind in program.declarations.variables.items()}
    assert types == {"total": "i16", "hid": "u8", "main.n": "i8"}
    assert {short(each.span.path) for each in program.placed} == {"game.c"}


def test_a_listing_counts_before_the_lines_of_a_cdb_file(built):
    wrong = CDB.replace("401A", "401B").replace("$5$", "$6$")
    both, alone = built(NOI | LST | {"game.cdb": wrong}), built(NOI | LST)
    assert (placed(both), labels(both)) == (placed(alone), labels(alone))


def test_a_function_with_no_end_reaches_to_the_next_name(built):
    cdb = CDB.replace("L:XG$main$0$0:401C\n", "").replace("$5$0_0$2:4013", "$5$0_0$2:4012")
    program = built(
        NOI | {"game.cdb": cdb.replace(":4013\nL:C", ":4014\nL:C") + "L:C$game.c$1$0$0:401D\n"}
    )
    assert [row[0] for row in placed(program)[:5]] == [0x4014, 0x4017, 0x401A, 0x401C, 0xC000]
    assert labels(program)["main"] == (0x4013, 0x13, None)
    alone = "F:G$main$0$0({2}DF,SV:S),C,0,0\nL:G$main$0$0:4013\nL:C$game.c$5$0$0:4013\n"
    assert placed(built({"game.cdb": alone})) == [(0x4013, 1, "code", 5)]


def test_a_tenth_of_the_lines_may_miss_the_instructions(built):
    rom = ROM[:0x13] + b"\x3e\0" + bytes(20)
    cdb = "F:G$main$0$0({2}DF,SV:S),C,0,0\nL:G$main$0$0:4013\nL:XG$main$0$0:4020\n"

    def lines(count):
        text = "".join(f"L:C$game.c$1$0$0:{0x4013 + n:X}\n" for n in range(count))
        return len(built({"game.cdb": cdb + text}, rom).placed)

    check(lines, {11: 13, 10: other_build("game.cdb")})


def test_locals_results_and_what_is_no_variable(built):
    more = """\
        S:Lgame.main$a$1_0$2({2}SI:U),B,1,4
        S:Lgame.main$r$1_0$2({1}SC:U),R,0,0,[c]
        S:Lgame.main$inner$2_0$3({1}SC:U),B,1,-1
        S:Lgame.main$sloc0$0_1$0({2}SI:U),B,1,-3
        S:G$port$0_0$0({1}SC:U),I,0,0
        S:Fgame$vdp$0_0$0({1}SC:U),I,0,0
        L:Fgame$vdp$0_0$0:98
        L:Fgame$__str_0$0_0$0:401D
        S:G$f$0_0$0({2}DF,SL:S),C,0,0
        S:G$text$0_0$0({0}DA0d,SC:U),D,0,0
        S:G$text$0_0$0({2}DA2d,SC:U),D,0,0
        S:G$text$0_0$0({2}SI:U),D,0,0
        L:G$text$0_0$0:401D
        M:other
        F:Fother$main$0_0$0({2}DF,SL:S),C,0,0
        S:Lother.main$b$1_0$2({1}SC:U),B,1,5
        L:Fother$main$0$0:8000
        S:G$text$0_0$0({0}DA0d,SC:U),D,0,0
    """
    program = built({"game.cdb": CDB + more + "\n"})
    declared = program.declarations
    assert list(labels(program)) == ["main", "total", "text", "hid", "main.n", "main@other"]
    places = {f: {n: at for n, (at, _) in names.items()} for f, names in declared.locals.items()}
    assert places == {"main": {"a": 4, "inner": -1}, "main@other": {"b": 5}}
    assert {name: at for name, (_, at) in declared.outermost["main"].items()} == {"a": 4, "r": None}
    results = {name: spelt(kind) for name, kind in declared.results.items()}
    assert results == {"main": "void0", "main@other": "i32"}
    assert spelt(declared.variables["text"]) == "[2]u8"
    assert (0x401D, 2, "data", 4) in placed(program)


def test_which_public_names_are_labels(built):
    more = {"_low": 0x3FFF, "_at": 0x4000, "__helper": 0x4001, "_x": 0x4002, "x": 0x4003}
    more |= {"_y": 0x4004, "y": 0x4004, "l__CODE": 0x5000, "_far": 0x78002, "G$x$0$0": 0x4005}
    program = built({"game.noi": noi(**SYMBOLS, **more)}, ROM.ljust(0x20000))
    assert list(labels(program))[3:] == ["at", "__helper", "_x", "x", "y", "far"]
    assert (labels(program)["far"], program.symbols["_far"]) == ((0x8002, 0x1C002, None), 0x8002)
    assert "G$x$0$0" not in program.symbols
    write({"a.com": b"\xc9", "a.noi": noi(s__CODE=0x100, _main=0x100, _past=0x101, _ram=0x4000)})
    assert list(labels(load("a.com"))) == ["main", "ram"]


def test_symbols_come_from_the_noi_file_and_must_agree_with_the_map(project):
    def symbols(noi_text, map_text):
        texts = {f"a{suffix}": x for suffix, x in ((".noi", noi_text), (".map", map_text)) if x}
        project(texts)
        return read_symbols({name[1:]: Path(name) for name in texts})

    cut = {"_" + "a" * 8: 1, "_" + "a" * 31: 1, "G$a": 1}
    table = {
        ("DEF a 0x10\r\n\r\nDEF b 1A", ""): {"a": 16, "b": 26},
        ("", linker_map(a=0x10)): {"a": 16},
        ("DEF a 0x10010", linker_map(a=0x10)): {"a": 0x10010},
        (noi(**cut), linker_map(**dict.fromkeys([*cut, "b"], 2))): cut,
        (noi(a=1), linker_map(a=2)): other_build("a.map", "a.noi"),
        (noi(abcdefghij=1), linker_map(abcdefghij=2)): other_build("a.map", "a.noi"),
        ("DEF a 1", linker_map(a=1, b=2)): f"a.noi is damaged: its end is missing{ADVICE}",
        ("DEF a 1\nDEF b", ""): f"a.noi:2 is damaged: this is no line of a .noi file{ADVICE}",
        (noi(), ""): f"a.noi is damaged: it has no symbols{ADVICE}",
        ("", linker_map()): f"a.map is damaged: it has no symbols{ADVICE}",
        ("", ""): {},
    }
    check(symbols, table)


CHANGED = ROM.replace(b"\xf5", b"\xe5")
FAR_MAIN = {"game.noi": noi(s__CODE=0x4010, _main=0x4100)}


@pytest.mark.parametrize(
    ("files", "rom", "expected"),
    [
        (NOI | HEX, ROM, "game.noi game.ihx"),
        (NOI | HEX, CHANGED, other_build("game.ihx")),
        (NOI | {"game.ihx": intel_hex({0xD000: b"a"})}, ROM, other_build("game.ihx")),
        (NOI | {"game.ihx": intel_hex({0x4010: CODE, 0x10000: b"x"})}, ROM, "game.noi game.ihx"),
        (NOI | LST, CHANGED, other_build("game.lst")),
        (NOI | LST | {"out/game.lst": LISTING.replace("F5", "E5")}, CHANGED, "game.noi"),
        (NOI, CHANGED, "game.noi"),
        (FAR_MAIN, ROM, other_build("game.noi")),
        (FAR_MAIN | HEX, ROM, "game.noi game.ihx"),
        (FAR_MAIN | {"a.lst": listing("0||_main::\n0|FF|rst 56")}, ROM, "game.noi"),
        (FAR_MAIN | {"a.lst": listing("0||_main::")}, ROM, other_build("game.noi")),
        (
            FAR_MAIN | {"a.lst": listing(".area A (ABS)\n4100|FF|rst 56")},
            ROM,
            other_build("game.noi"),
        ),
        (FAR_MAIN, ROM.replace(b"\xff" * 3, b"\x21\x00\x41", 1), "game.noi"),
        ({"game.noi": noi(s__CODE=0x4010, _main=0x40FF)}, ROM, "game.noi"),
        ({"game.map": linker_map(_a=0x4014, _b=0x4015)}, ROM, other_build("game.map")),
        ({"game.map": linker_map(**SYMBOLS)}, ROM, "game.map"),
        (
            {"game.map": linker_map(**SYMBOLS).replace("ASxxxx Linker", "Hexadecimal")},
            ROM,
            "game.map",
        ),
        ({"game.map": "a level"}, ROM, ""),
        (NOI | {"game.map": "a level"}, ROM, "game.noi"),
        (FAR_MAIN | {"game.cdb": CDB}, ROM, other_build("game.cdb", "game.noi")),
        (
            {"game.map": linker_map(_main=1), "game.cdb": CDB},
            ROM,
            other_build("game.cdb", "game.map"),
        ),
        (
            {
                "game.noi": noi(**{"G$main$0$0": 0x4013}),
                "game.cdb": CDB.replace("L:G$main", "L:G$m"),
            },
            ROM,
            f"game.cdb is damaged: the addresses of some functions are missing{ADVICE}",
        ),
        ({"game.noi": noi(**{"G$main$0$0": 0x4013}), "game.cdb": CDB}, ROM, "game.cdb game.noi"),
        ({"out/a.noi": noi(**SYMBOLS), "out/a.ihx": HEX["game.ihx"]}, ROM, "out/a.ihx out/a.noi"),
        ({"out/a.noi": noi(**SYMBOLS), "out/a.ihx": HEX["game.ihx"]}, CHANGED, ""),
        ({"a.noi": noi(**SYMBOLS), "a.ihx": HEX["game.ihx"], "game.sym": ""}, ROM, "game.sym"),
        ({"out/game.cdb": ""}, ROM, f"out/game.cdb is damaged: it is empty{ADVICE}"),
    ],
    ids=lambda value: "",
)
def test_files_count_only_if_they_are_of_this_build(built, files, rom, expected):
    def used():
        return " ".join(sorted(map(short, built(files, rom).files[1:]), key=expected.find))

    assert outcome(used) == expected


def test_another_build_in_another_folder_is_passed_over(built):
    files = {"out/game.noi": FAR_MAIN["game.noi"], "obj/game.noi": FAR_MAIN["game.noi"]}
    with pytest.warns(UserWarning) as caught:
        assert built(files).symbols == {}
    assert str(caught[0].message) == f"symbols are not used: {other_build('out/game.noi')}"


def warnings_of(program):
    return [(short(x.span.path), x.span.line, x.message) for x in program.warnings]


def test_a_module_or_source_that_is_newer_than_the_rom_is_a_warning(built):
    program = built(NOI | HEX | {"game.lst": LISTING.replace("F5", "E5")})
    message = "this module was compiled again after linking, so its lines are not known"
    assert (warnings_of(program), program.placed) == ([("game.lst", 1, message)], [])
    program = built(NOI | LST | {"game.c": SOURCE.replace("= n", "= 0")})
    message = "this file has changed since the build, so its lines may be wrong"
    assert warnings_of(program) == [("game.c", 7, message)]
    assert program.placed[0].span.text == "hid = n;"
    program = built(NOI | {"game.lst": LISTING.replace("game.c", "gone.c")})
    assert (program.warnings, program.placed[0].span[:3]) == ([], ("gone.c", 7, "hid = n;"))


def test_the_bytes_of_a_bank_or_of_assembly_may_differ(built):
    banked = {"game.noi": noi(**SYMBOLS, _far=0x18000), "a.lst": listing("0||_far::\n0|00|nop")}
    assert built(banked, ROM.ljust(0x8000)).placed == []
    assert built(NOI | {"a.lst": listing("\n0||_main::\n0|00|nop", False)}).placed == []
    highest = {
        "game.noi": noi(**SYMBOLS, _top=0xFFFF),
        "game.lst": LISTING + listing(".area A\n0||_top::", False),
    }
    assert refusal(built, highest, CHANGED) == other_build("game.lst")


def test_only_the_listings_of_linked_modules_count(built):
    def has_lines(name, modules=(), label="_main"):
        symbols = SYMBOLS | {"_" + "b" * 40: 0x4013}
        text = listing(f";game.c:5: void\n0||{label}::\n0|F5|push af")
        return bool(built({"game.map": linker_map(modules, **symbols), name: text}).placed)

    table = {
        "a.lst": True,
        ("a.lst", ("obj\\a.rel",)): True,
        ("a-b.lst", ("x.lib [ a_b ]",)): True,
        ("a.lst", ("b.rel [ b ]",)): False,
        ("a.lst", (), "_other"): False,
        ("a.lst", (), "_" + "b" * 40): True,
    }
    check(has_lines, table)


def test_a_module_in_assembly_has_the_lines_of_its_own_source(built):
    text = listing("\n0||_main::\n0|F5|push af\n1||loop:\n1|3A 03 C0|ld a,(x)\n4|32|.db 50", False)
    source = "\n_main::\n push af\nloop:\n a_macro\n .db 50"
    program = built(NOI | {"crt0.lst": text, "src/crt0.asm": source})
    assert placed(program) == [(0x4013, 1, "code", 3), (0x4017, 1, "data", 6)]
    assert labels(program)["loop"] == (0x4014, 0x14, None)
    assert built(NOI | {"crt0.lst": text}).placed == []


def test_variables_are_in_the_file_that_the_module_is_named_after(built):
    def home(first, second, name="game"):
        text = f";{first}:1: a\n0||_main::\n0|F5|push af\n;{second}:1: b\n1|3A|.db 58"
        text += "\n.area _DATA\n0||_total::\n0||.ds 2"
        files = {f"{name}.lst": listing(text), "inc.c": "a", "lib/inc.h": "a"}
        return short(built(NOI | files).placed[-1].span.path)

    table = {("inc.c", "game.c"): "game.c", ("inc.h", "inc.h"): "game.c"}
    check(home, table | {("inc.h", "inc.c", "other"): "inc.c"})


def test_a_library_has_its_sources_in_its_own_tree(built):
    text = listing(";src/game.c:1: void\n0||_main::\n0|F5|push af")
    files = {"game.map": linker_map(["../lib/obj/z/a.rel"], **SYMBOLS), "src/game.c": "void"}
    files |= {"../lib/obj/z/a.lst": text, "../lib/src/game.c": "void"}
    assert short(built(files).placed[0].span.path) == "../lib/src/game.c"


def test_the_names_of_static_things(built):
    rows = "; Function f\n0||_main::\n; Function f_g\n1||_f_g_n_1_2:\n2||_f_h_1_2:\n3||_x_y_1_2:"
    rows += "\n4||_f_k_1_2::\n5||exported::\n6||_total:\n7||_text:"
    symbols = SYMBOLS | {"_f_k_1_2": 0x4017, "exported": 0x4018, "_text": 0x401A}
    program = built(HEX | {"game.noi": noi(**symbols), "mod.lst": listing(rows)})
    names = ["main", "text", "total", "f_k_1_2", "exported", "f_g.n", "f.h", "x_y_1_2", "total@mod"]
    assert list(labels(program)) == names


def test_a_listing_tells_where_a_bare_binary_lies_and_its_first_byte_has_a_line(built):
    symbols = {"s__CODE": 0x9000, "_main": 0x9000, "_v": 0x9002}
    text = listing(";game.c:5: void\n0||_main::\n0|C9|ret\n1||.ds 0\n2||_v::\n2||.ds 1")
    program = built({"game.noi": noi(**symbols), "game.lst": text}, b"\xc9\0\0")
    assert placed(program) == [(0x9000, 1, "code", 5), (0x9002, 1, "data", 1)]
    cdb = "F:G$main$0$0({2}DF,SV:S),C,0,0\nL:G$main$0$0:0\nL:C$game.c$5$0$0:0\n"
    cdb += "F:G$unlinked$0$0({2}DF,SV:S),C,0,0\n"
    assert placed(built({"game.cdb": cdb}, b"\xc9")) == [(0, 1, "code", 5)]


def test_a_map_has_only_32_letters_of_a_name(built):
    text = listing(f";game.c:5: void\n0||_main::\n0||_{'a' * 40}::\n0|F5|push af")
    assert built(
        {"game.map": linker_map(**SYMBOLS, **{"_" + "a" * 31: 0x4013}), "a.lst": text}
    ).placed
