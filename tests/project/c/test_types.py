"""Types from a .cdb file and from source. Sizes are those of SDCC's manual for the Z80."""

from pathlib import Path

from msxbench.datatypes import CType
from msxbench.project.c.cdb import parse_records, read_cdb
from msxbench.project.c.prototypes import Unit, without_comments
from tests.folders import check
from tests.project.c.formats import spelt

STRUCTURES = [
    "T:Fg$P[({0}S:S$x$0_0$0({1}SC:U),Z,0,0)({1}S:S$next$0_0$0({2}DG,STP:S),Z,0,0)]",
    "T:Fg$Empty[]",
]


def test_the_types_of_a_cdb_file():
    def type_of(text):
        cdb = parse_records(Path("a.cdb"), ["M:g", f"S:G$v$0_0$0({text}),E,0,0", *STRUCTURES])
        return spelt(cdb.symbols[0].type)

    table = {
        "{1}SC:U": "u8",
        "{1}SC:S": "i8",
        "{2}SS:S": "i16",
        "{2}SI:U": "u16",
        "{4}SL:S": "i32",
        "{8}SI:S": "i64",
        "{4}SF:S": "float4",
        "{1}:S": "bool1",
        "{1}SX:U": "bool1",
        "{-1}SV:S": "void0",
        "{1}SB0$8:U": "u8:0+8",
        "{1}SB3$5:S": "i8:3+5",
        "{2}SB0$9:U": "u16:0+9",
        "{2}SB7$2:U": "u16:7+2",
        "{2}DG,SC:U": "*u8",
        "{8}DG,SI:U": "*u16",
        "{2}DF,SI:S": "function0 i16",
        "{8}DA8d,SC:U": "[8]u8",
        "{12}DA2d,DA3d,SI:S": "[2][3]i16",
        "{48}DA2d,DA3d,SI:S": "[2][3]i64",
        "{8}DA1d,SI:S": "[1]i64",
        "{0}DA,SI:S": "[0]i16",
        "{6}DA3d,DG,SI:S": "[3]*i16",
        "{2}DG,DA3d,SC:S": "*[3]i8",
        "{1}DA99999999d,SC:U": f"[{1 << 24:g}]u8",
        "{3}STP:S": "{x@0 u8, next@1 *struct}3",
        "{0}STEmpty:S": "{}0",
    }
    check(type_of, table)


def test_what_a_cdb_file_says_of_symbols_and_lines():
    text = """M:game
        F:Fgame$f$0_0$0({2}DF,SV:S),C,0,2,0,0,0
        S:Lgame.f$n$1_0$2({1}SC:U),B,1,-2
        S:Lgame.f$r$2_0$2({1}SC:U),R,0,0,[c]
        M:other
        S:G$port$0_0$0({1}SC:U),I,0,0

        L:Fgame$f$0$0:401A
        L:XFgame$f$0$0:4020
        L:C$game.c$12$1_0$2:1401b
        L:A$game$5:4000
        """
    cdb = read_cdb(Path("a.cdb"), text.rstrip(" "))
    assert [(*each[:3], *each[4:]) for each in cdb.symbols] == [
        ("Fgame", "f", 0, None, True, "game"),
        ("Lgame.f", "n", 1, -2, False, "game"),
        ("Lgame.f", "r", 2, None, False, "game"),
        ("G", "port", 0, None, False, "other"),
    ]
    key = "Fgame", "f"
    assert (cdb.defined, cdb.addresses, cdb.ends) == ({key}, {key: 0x401A}, {key: 0x4020})
    assert cdb.lines == [(0x1401B, "game.c", 12)]
    assert list(parse_records(Path("a"), [*STRUCTURES, "junk"], False).structures) == ["P", "Empty"]


def test_a_damaged_cdb_file_is_named():
    nested = "".join(f"T:Fg$S{n}[({{0}}S:S$x$0$0({{1}}STS{n + 1}:S),Z,0,0)]\n" for n in range(999))
    faults = {
        "": " is damaged: it is empty",
        "M:g\nL:G$a": " is damaged: it ends in the middle of a line",
        "M:g\r": " is damaged: it has no addresses",
        "M:g\nL:G$a\n": ":2 is damaged: this is no record of a .cdb file",
        nested: " is damaged: its structures are nested too deeply",
    }
    advice = "; build the program again, or delete that file"
    table = {text: f"a.cdb{fault}{advice}" for text, fault in faults.items()}
    check(lambda text: read_cdb(Path("a.cdb"), text), table)


def variables(text, signed_char=False):
    unit = Unit([text], {"Known": CType("struct", 7)}, signed_char)
    return "; ".join(f"{name} {spelt(kind)}" for name, kind in unit.variables.items() if name)


def test_the_types_of_variables_in_source():
    table = {
        "char a; signed char b; unsigned char c;": "a u8; b i8; c u8",
        ("char a; unsigned char b;", True): "a i8; b u8",
        "int a; unsigned b; short c; long d; unsigned long long e;": (
            "a i16; b u16; c i16; d i32; e u64"
        ),
        "static const volatile uint32_t a = 1, *b, **c[2];": "a u32; b *u32; c [2]**u32",
        "bool a; float b; unknown c, *d, e[2];": "a bool1; b float4; c ?; d *?; e ?",
        "int a[2][3] = {{1, 2}, {3}}, b[] = {4}, c[][2], d[2][];": (
            "a [2][3]i16; b [0]i16; c [0][2]i16; d ?"
        ),
        "int a = (1), b = f(1, 2); char c[(2)];": "a i16; b i16; c [2]u8",
        "void (*a)(int); void (*b[2])(void);": "a *void0; b ?",
        "typedef long L, *P; typedef char L; L a; P b;": "a i32; b *i32",
        "__at(0xC000) char a; char __at 0xC001 b;": "a u8; b u8",
        "#define T U\n#define U V\n#define V W\n#define W int\nT a;": "a i16",
        "#define S T\n#define T U\n#define U V\n#define V W\n#define W int\nS a;": "a ?",
        "#define T\n#define T \\\n long\n#define T char\n#define a(x) y\nT a;": "a i32",
        "#define T " + "const " * 19 + "long long\nT a;": "a i32",
        '/* int a; */ char b[2] = "/*"; // int c;': "b [2]u8",
        "void f(void) { int a; { int b; } } char c;": "c u8",
        "void f(void) { __asm } __endasm; int a; } char c;": "c u8",
        'extern "C" { int a; int b; }': "a i16; b i16",
        "extern void f(void) { int a; }": "",
        "struct Known a; struct Other b;": "a {}7; b ?",
        "struct P { char x, y; int z[2]; } a; struct P b;": (
            "a {x@0 u8, y@1 u8, z@2 [2]i16}6; b {x@0 u8, y@1 u8, z@2 [2]i16}6"
        ),
        "union { long l; char c; } a;": "a {l@0 i32, c@0 u8}4",
        "struct { struct { char x; } p; char y; } a;": "a {p@0 {x@0 u8}1, y@1 u8}2",
        "struct { unsigned a:3, b:5, c:1, d:8, e:1; } s;": (
            "s {a@0 u8:0+3, b@0 u8:3+5, c@1 u8:0+1, d@2 u8:0+8, e@3 u8:0+1}4"
        ),
        "struct { char x; unsigned a:9, b:7; char y; int c:2; } s;": (
            "s {x@0 u8, a@1 u16:0+9, b@2 u8:1+7, y@3 u8, c@4 i8:0+2}5"
        ),
        "struct { unsigned a:8, b:1; char c; unsigned d:1; } s;": (
            "s {a@0 u8:0+8, b@1 u8:0+1, c@2 u8, d@3 u8:0+1}4"
        ),
        "union { unsigned a:1, b:1; } u;": "u {a@0 u8:0+1, b@0 u8:0+1}1",
        "struct { long a:32; } s; struct { long a:33; } t;": "s {a@0 i32:0+32}4; t ?",
        "struct { int a:0; } s; struct { int a:-1; } t; struct { x a:1; } u;": "s ?; t ?; u ?",
        "struct { x a; } s; struct { char a[]; } t; struct { int :1; } u;": "s ?; t ?; u ?",
        "enum { A, B = 255, } a; enum { C = 255, D } b; enum {} c;": "a u8; b u16; c u8",
        "enum { A = -128, B = 127 } a; enum { C = -129 } b;": "a i8; b i16",
        "enum { A = -1 } a; enum { B = 0 } b; enum { C = 65536 } c;": "a i8; b u8; c u32",
        "enum E { A, B, C = B + 2 }; char a[C]; enum E b;": "a [3]u8; b u8",
        "enum { A = f(1) } a; enum { B = 9999999999 } b;": "a ?; b ?",
    }
    check(variables, table)


def test_the_lengths_of_arrays():
    def length(text):
        return Unit([f"#define N 4\nchar a[{text}];"], {}, False).variables["a"].size

    table = {"0x10u": 16, "2 + 3 * N": 14, "N - 1": 3, "2 * (N + (1)) * 3": 30, "1 << N + 1": 32}
    table |= {"(1 << 0) + 1": 2, "1 << 31": 1 << 31, "-1 + 2": 1}
    unknown = "1 << 32", "1 << -1", "x << 1", "1 << x", "(x)", "N / 2", "1 - 2"
    check(length, table | dict.fromkeys(unknown, 0))


def test_functions_in_source():
    text = """
        static __sdcc char *f(void) __banked;
        char *f() { return 0; }
        int g(int a, void (*b)(int, int), ...);
    """
    unit = Unit([text], {}, False)
    assert unit.variables == {}
    assert unit.functions["f"] == [
        (["char", "*"], [], "__sdcc char * __banked", False),
        (["char", "*"], [], "char *", True),
    ]
    (g,) = unit.functions["g"]
    assert ["".join(words) for words in g.parameters] == ["inta", "void(*b)(int,int)", "..."]


def test_an_array_is_a_pointer_as_a_parameter():
    unit = Unit(["typedef int Row[4];"], {}, False)

    def parameter(text):
        name, kind = unit.parameter(text.split())
        return name, spelt(kind)

    table = {"int a [ ]": ("a", "*i16"), "Row": ("", "*i16"), "x a [ 2 ]": ("a", "*?")}
    check(parameter, table | {"long a": ("a", "i32"), "x a": ("a", "?"), "": ("", "?")})


def test_comments_go_and_lines_keep_their_numbers():
    assert without_comments('a/*\n\n*/b "//" // c\nd') == 'a \n\nb "//"  \nd'
