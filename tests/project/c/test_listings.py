"""The listings of SDCC's assembler, and finding the files that they name."""

from pathlib import Path

from msxbench.errors import Span
from msxbench.project.c import finding
from msxbench.project.c.listings import Listing
from msxbench.project.c.sources import InlineAssembly, SourceFiles, folders_up
from tests.folders import check, short, write
from tests.project.c.formats import listing

MODULE = listing("""\
.module game
.area _DATA
0||_count::
0||.ds 2
2||_hid: .blkb 0x10 ; sixteen
.area _CODE (REL)
;src/a b.c:5: void f(void)
; Function f
0||_f::
0|FD 21r02r01|ld iy, #_hid
4||1$:
4|C3r04r00|jp 1$
7|3Es00|ld a, #_hid
.area _TEXT(ABS)
9000||text:
9000|61 62|.ascii "abc"
.area
.module""")
MODULE = MODULE.replace('"abc"\n', '"abc"\n             63\n             64 65\n\n   66\n')
NO_LINE, LINE = ("", 0, ""), ("src/a b.c", 5, "void f(void)")


def test_a_listing_of_c():
    read = Listing(Path("a.lst"), MODULE)
    assert (read.module, read.is_c, read.absolute) == ("game", True, {"_TEXT"})
    assert read.names == [
        ("_count", "_DATA", 0, True, "", NO_LINE),
        ("_hid", "_DATA", 2, False, "", NO_LINE),
        ("_f", "_CODE", 0, True, "f", LINE),
        ("text", "_TEXT", 0x9000, False, "", LINE),
    ]
    assert read.statements == [
        ("_DATA", 0, "variable", 2, [], NO_LINE, ".ds 2", None),
        ("_DATA", 2, "variable", 16, [], NO_LINE, ".blkb 0x10 ; sixteen", None),
        ("_CODE", 0, "code", 4, [0xFD, 0x21, None, None], LINE, "ld iy, #_hid", ("_hid", 0x102)),
        ("_CODE", 4, "code", 3, [0xC3, None, None], LINE, "jp 1$", None),
        ("_CODE", 7, "code", 2, [0x3E, None], LINE, "ld a, #_hid", None),
        ("_TEXT", 0x9000, "data", 5, list(b"abcde"), LINE, '.ascii "abc"', None),
    ]


def test_a_listing_of_assembly_has_its_own_line_numbers():
    text = listing(";a.c:9: x\n.area A\n0|r00r00|.dw _f\n2|21r00r00|ld hl,#_f\n5||.ds 12", False)
    read = Listing(Path("crt0.rst"), text)
    assert (read.module, read.is_c, read.absolute) == ("crt0", False, {"A"})
    assert [(each.line[:2], each.size, each.reference) for each in read.statements[-2:]] == [
        (("", 4), 3, ("_f", 0)),
        (("", 5), 12, None),
    ]
    assert Listing(Path("a.lst"), "      000000 C9    1 ret\n").statements == []


def test_the_convention_that_a_listing_tells():
    table = {
        "; Version 4.1.6": 0,
        "; Version 3.9.0": 0,
        "; Version 4.2.0": None,
        "; Version 4.1.6\n.optsdcc -mz80 sdcccall(1)": 1,
        ".optsdcc -mz80 sdcccall(0)": 0,
        "": None,
    }
    check(lambda text: Listing(Path("a.lst"), listing(text)).convention, table)


def test_where_the_areas_of_a_module_were_linked():
    bases = Listing(Path("a.lst"), MODULE).bases
    words = {0x4102: 0xC107}.get
    assert bases({"_hid": 9}, words) == {"_TEXT": 0}
    assert bases({"_f": 0x4100}, words) == {"_TEXT": 0, "_CODE": 0x4100, "_DATA": 0xC005}
    assert bases({"_f": 0x4100}, {0x4102: 0x101}.get)["_DATA"] == 0xFFFF
    assert bases({"_f": 0x4200}, words) == {"_TEXT": 0, "_CODE": 0x4200}
    assert bases({"_f": 0x4100, "_count": 0xD000}, words)["_DATA"] == 0xD000
    second = Listing(Path("a.lst"), listing("0||_f::\n1|21r00r00|ld hl,#_v\n.area D\n0||_v:"))
    assert second.bases({"_f": 0x4100}, words)["D"] == 0xC107
    later = Listing(Path("a.lst"), listing("3||_g::\n3|CDr00r00|call _other"))
    assert later.bases({"_g": 0x4103}, words) == {"_CODE": 0x4100}


def test_a_folder_for_outputs_belongs_to_those_above_it(project):
    here = project({"bin/.git/x": ""})
    table = {"src": "src", "OUT/rom": "OUT/rom OUT .", "bin/obj": "bin/obj bin"}
    table["out/obj/bin/tmp"] = "out/obj/bin/tmp out/obj/bin out/obj out"
    check(lambda name: " ".join(map(short, folders_up(here / name))), table)
    assert folders_up(Path("/tmp/out")) == [Path("/tmp/out"), Path("/tmp")]


def test_a_source_is_found_by_the_end_of_its_name_and_by_its_line(project):
    files = {"a/b/m.c": "one", "c/d/e/m.c": "1\r2\f\r\ntwo; é", "f/m.c": "three", "my-x.c": ""}
    here = project(files | {"src/s.c": "", "a/s.c": "", ".hidden/h.c": ""})
    table = {
        "m.c": "f/m.c",
        "C:\\x\\e\\m.c": "c/d/e/m.c",
        "b/m.c": "a/b/m.c",
        ("m.c", 1, " o ne"): "a/b/m.c",
        ("m.c", 3, "two;ü"): "c/d/e/m.c",
        ("m.c", 2, "two"): "f/m.c",
        "MY_X.c": "my-x.c",
        "s.c": "src/s.c",
    }
    check(lambda *key: short(SourceFiles(here / "out").find(*key)), table)
    sources = SourceFiles(here)
    assert sources.find("h.c") == "h.c"
    texts = [sources.span("e/m.c", line, "").text for line in range(5)]
    assert texts == ["", "1", "2\f", "two; é", ""]
    assert sources.span("h.c", 1, "listed") == Span("h.c", 1, "listed")
    write({"long.c": "x" * 60})
    assert sources.has_line("long.c", 1, "x" * 60 + "y")
    assert not sources.has_line("long.c", 1, "x" * 59 + "y")


def test_each_instruction_of_inline_assembly_finds_its_line(project):
    first = "ld a,b\n__asm nop\nx: ld a,#N ; why\nld c,a\nld c,a\n#if 0\nld b,a\n#endif\nld e,a\n"
    sources = SourceFiles(project({"a.c": first + "__endasm;\n__asm\nnop\n__endasm;"}))
    line_of, end = InlineAssembly(sources).line_of, sources.span("a.c", 10)
    instructions = "nop", "ld c,a", "ld c, a", "ld c,a", "halt", "LD e,a", "nop"
    assert [line_of(text, end).line for text in instructions] == [2, 3, 4, 5, 10, 9, 10]
    assert line_of("nop", sources.span("a.c", 13)).line == 12
    assert line_of("ld a,b", sources.span("a.c", 1)).line == 1


def test_a_linkers_files_are_beside_the_binary_or_in_a_folder_for_outputs(project):
    names = "rom/G.noi rom/g.txt rom/g.cdb/x out/g.map out/g.ihx obj/g.ihx g.cdb src/g.cdb"
    here = project(dict.fromkeys([*names.split(), "out/h.ihx", "out/h.noi", "out/i.ihx"], ""))

    def shown(found):
        return [{suffix: short(path) for suffix, path in files.items()} for files in found]

    assert shown(finding.linker_files(here / "rom/g.rom")) == [
        {".noi": "rom/G.noi"},
        {".map": "out/g.map", ".ihx": "out/g.ihx"},
        {".cdb": "g.cdb"},
    ]
    renamed = finding.renamed_files(here / "rom/g.rom")
    assert shown(renamed) == [{".noi": "out/h.noi", ".ihx": "out/h.ihx"}]


def test_listings_are_near_the_linkers_files_or_what_its_map_names(project):
    names = [
        "far/m.lst",
        "out/a.lst",
        "out/a.rst",
        "out/b.rst",
        "out/d/c.lst",
        "e.lst",
        "lib/obj/z/l.lst",
    ]
    others = ["out/a.txt", "a/x.lst", "lib/lib/z.lib", "other/obj/n.lst"]
    here = project(dict.fromkeys(names + others, ""))
    text = f"far/m.rel\ngone.rel\n\0.rel\n{'x' * 300}.rel\nlib/lib/z.lib\nother/lib/gone.lib"
    found = finding.listings_near(here / "out", text)
    assert list(map(short, found)) == [name for name in names if name != "out/a.rst"]
