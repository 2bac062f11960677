"""How a function is called. The conventions are those of SDCC's manual for the Z80."""

import pytest

from msxbench.datatypes import BYTE, CType
from msxbench.project.c import signatures
from msxbench.project.c.images import Layout
from msxbench.project.c.signatures import SourceDeclarations
from msxbench.project.c.sources import SourceFiles
from tests.folders import check, refusal, write
from tests.project.c.formats import spelt

SIGNED_BYTE, WORD, LONG = CType("int", 1, True), CType("int", 2), CType("int", 4)


@pytest.fixture
def declared(project):
    folder = project({})

    def make(source, **code):
        """Each function has 2 KB from address 0 on, which start with its code in hexadecimal."""
        write({"a.c": source})
        files = SourceFiles(folder)
        files.find("a.c")
        data = b"".join(bytes.fromhex(text).ljust(0x800, b"\xc9") for text in code.values())
        linked = {name: 0x800 * number for number, name in enumerate(code)}
        found = SourceDeclarations(files, Layout(data, 0, 0x10000, 0x4000), linked)
        found.homes = {name: files.span("a.c", 1) for name in code}
        return found

    return make


def shown(signature):
    parameters = ", ".join(f"{name} {spelt(kind)}" for name, kind in signature.parameters.items())
    return f"{spelt(signature.result)} ({parameters})"


def test_a_signature_from_source(declared):
    found = declared(
        "int f(long, ...) __banked;\nint f(long a, ...) {}\nvoid g(char, int b);", f=""
    )
    f, g = found.signature("_f"), found.signature("g")
    assert (shown(f), f.is_banked, f.is_variadic) == ("i16 (a i32)", True, True)
    assert (shown(g), g.is_banked, g.is_variadic) == ("void0 (#1 u8, b i16)", False, False)
    assert found.signature("f") is f
    assert shown(declared("int _f(void); char f(void);", _f="").signature("_f")) == "i16 ()"


def test_a_cdb_file_tells_what_source_leaves_open(declared):
    source = "char f(X a, int *b, char c, uint8_t d, int e, int g);\nlong long h(void); X i(void);"
    found = declared(source)
    found.outermost["f"] = dict.fromkeys("abcde", (SIGNED_BYTE, None))
    found.results = {"f": SIGNED_BYTE, "h": WORD, "i": LONG}
    assert [shown(found.signature(name)) for name in "fhi"] == [
        "i8 (a i8, b i8, c i8, d i8, e i16, g i16)",
        "i64 ()",
        "u32 ()",
    ]


def test_what_is_not_known_is_named(declared):
    found = declared("void f(X a); Y g(void);")
    unknown = "the type of '{}' in {}() is not known; compile with --debug".format
    assert refusal(found.signature, "f") == unknown("X a", "f")
    assert refusal(found.signature, "g") == unknown("Y", "g")
    assert refusal(found.signature, "h") == (
        "no source file that was found declares a function 'h', so its types are not known; "
        "give its arguments in registers, as in hl=5"
    )


def test_headers_are_read_before_what_includes_them(declared, monkeypatch):
    write({"x/t.h": '#include "u.h"\ntypedef U T;', "x/u.h": '#include "t.h"\ntypedef long U;'})
    write({"../include/v.h": "char g(void);"})
    source = '#include <t.h>\n#include "gone.h"\n#include <v.h>\nT f(void);'
    found = declared(source)
    assert [shown(found.signature(name)) for name in "fg"] == ["i32 ()", "u8 ()"]
    monkeypatch.setattr(signatures, "_MOST_HEADERS", 3)
    assert "declares a function 'g'" in refusal(declared(source).signature, "g")


def test_a_static_function_is_that_of_its_own_file(declared):
    found = declared("char f(void);", **{"f@b": ""})
    write({"b.c": "long f(void);"})
    found.homes["f@b"] = found._files.span("b.c", 1)
    assert [shown(found.signature(name)) for name in ("f", "f@b")] == ["u8 ()", "i32 ()"]
    found.preprocessed = {"c.c": "int g(void);"}
    assert shown(found.signature("g")) == "i16 ()"


def test_a_type_from_source_counts_if_it_has_the_linked_size(declared):
    names = dict.fromkeys(["a", "b@m", "c", "d", "e", "f", "g", "h", "i"], "")
    found = declared("int a, b, c[], d[], e[3], f, g, h[]; long i;", **names)
    del found.homes["e"]
    found.sizes = {"a": 2, "b@m": 2, "c": 6, "d": 5, "e": 6, "g": 2, "h": 2, "i": 2}
    found.variables = {"g": BYTE, "h": CType("array", 0, target=WORD), "local": BYTE}
    table = {"a": "i16", "b@m": "i16", "c": "[3]i16", "g": "u8", "h": "[1]i16", "local": "u8"}
    check(lambda name: spelt(found.type_of(name)), table | dict.fromkeys("defix", "?"))


def test_a_stated_convention_counts_before_the_compilers(declared):
    def convention(attributes, default, is_sccz80=False):
        found = declared(f"void f(void) {attributes};")
        found.conventions, found.is_sccz80 = {"f": default}, is_sccz80
        return found.signature("f").convention

    table = {
        ("", 0): 0,
        ("", 1): 1,
        ("__sdcccall(0)", 1): 0,
        ("__sdcccall(1)", 0): 1,
        ("__z88dk_fastcall", 1): "fastcall",
        ("__FASTCALL__", 1, True): "fastcall",
        ("__smallc", 1): "smallc",
        ("", 0, True): "smallc",
        ("__z88dk_sdccdecl", 0, True): 0,
    }
    check(convention, table)


# Each starts a function: ld hl,2 and add hl,sp; ld c,a; ld l,1; ld a,1.
STACK, REGISTER, IN_L, IN_A = "210200 39", "4f", "2e01", "3e01"


def test_the_default_convention_shows_in_where_a_first_parameter_is(declared):
    def convention(code, parameters="char a"):
        """A second function votes for the stack, and so wins only if the first does not vote."""
        both = declared(f"void f({parameters}) {{}} void g(int a) {{}}", f=code, g=STACK)
        alone = declared(f"void f({parameters}) {{}}", f=code)
        results = alone.signature("f").convention, both.signature("f").convention
        return {(0, 0): "stack", (1, 1): "registers", (1, 0): "unknown"}[results]

    table = {
        STACK: "stack",
        "c1": "stack",  # pop bc
        "f5 af 4f" + STACK: "stack",  # push af, xor a, ld c,a
        REGISTER: "registers",
        "dd210000 dd39 4d": "registers",  # ld ix,0, add ix,sp, ld c,l
        "3e01 3e01 4f": "unknown",
        "210000 09": "unknown",  # add hl,bc
        "3b": "unknown",  # dec sp
        "c1 cd0000": "unknown",  # what is called may use the registers
        STACK + "7e cd0000 4f": "stack",
        "00" * 39 + REGISTER: "registers",
        "00" * 40 + REGISTER: "unknown",
        (REGISTER, "long a"): "registers",
        (REGISTER, "char a, long long b"): "registers",
        (REGISTER, "long long a"): "unknown",
        (REGISTER, "char a, ..."): "unknown",
        (REGISTER, "void"): "unknown",
    }
    check(convention, table)


def test_only_plain_definitions_that_were_linked_tell_the_default(declared):
    others = "void g(int a) __smallc {} void h(int a); void i(int a) {} void j(X a) {}"
    found = declared(f"void f(void); {others}", g=STACK, h=STACK, j=STACK)
    assert found.signature("f").convention == 1


@pytest.mark.parametrize(("place", "convention"), [(1, 0), (0, 1), (None, 1)])
def test_a_parameter_above_ix_was_passed_on_the_stack(declared, place, convention):
    found = declared("void f(char a, char b) {}", f=STACK)
    found.outermost["f"] = {"a": (BYTE, place)}
    assert found.signature("f").convention == convention


def test_without_parameters_the_registers_of_a_result_tell(declared):
    def convention(result, *codes):
        source = "".join(f"{result} f{n}(void) {{}}" for n in range(len(codes)))
        found = declared(source, **{f"f{n}": code for n, code in enumerate(codes)})
        return found.signature("f0").convention

    table = {
        ("char", IN_L): 0,
        ("char", IN_A + IN_L): 0,
        ("char", IN_L + IN_A): 1,
        ("char", IN_L + "c8" + IN_A): 1,  # ret z
        ("char", IN_L + "c9" + IN_A): 0,
        ("char", IN_L + "cd0000"): 1,
        ("char", IN_L, IN_A): 1,
        ("char", IN_L, ""): 0,
        ("int", IN_L + IN_A): 0,
        ("int", IN_L + "1e01"): 1,  # ld e,1
        ("long", IN_L): 1,
    }
    check(convention, table)
