"""What the search sees of a folder: its files, their includes, and what looks like a program."""

from pathlib import Path

from msxbench.project.discovery import tree
from msxbench.project.discovery.includes import Includes
from msxbench.project.discovery.tree import Tree
from tests.folders import PLAIN, check, short, write


def names(paths):
    return " ".join(map(short, paths))


def test_the_nearest_files_come_first_and_hidden_ones_never(project):
    listed = "b z .vscode/t a/c a/d/e"
    project(dict.fromkeys([*listed.split(), ".env", ".git/x", "venv/x"], ""))
    Path("link").symlink_to("a")
    assert names(Tree(Path()).files) == listed


def test_the_top_is_that_of_the_repository_unless_it_is_the_home_folder(project, monkeypatch):
    folder = project({".git/HEAD": "", "a/b/c": "", "top.asm": ""})
    inner = Tree(Path("a/b"))
    assert (inner.top, names(inner.above)) == (folder, "a .")
    assert inner.find("..\\..\\TOP.ASM", inner.folder) == folder / "top.asm"
    monkeypatch.setattr(Path, "home", lambda: folder)
    inner = Tree(Path("a/b"))
    assert inner.top == inner.folder
    assert inner.find("../../top.asm", inner.folder) is None


def test_a_name_leads_to_what_is_there_in_any_letter_case(project):
    folder = project({"Src/a": "", "two/X": "", "two/x": "", "two/Yy": "", "two/yY": ""})
    found = Tree(folder)
    table = {"SRC\\New": "Src/New", "two/X": "two/X", "two/yy": "two/yy", "../Out": "../Out"}
    check(lambda name: short(found.place(name, folder)), table)
    assert found.find("two/yy", folder) is found.find("\0", folder) is None


def test_folders_that_hardly_have_the_program(project):
    folder = project({})
    table = {"tools/a": True, "a/My-Tests/b/c": True, "sjasm-0.42/a": True, "src/a": False}
    check(lambda name: Tree(folder).is_aside(folder / name), table | {"lib": False})


def test_reading_ends_at_its_limits(project, monkeypatch):
    folder = project({"a": "\ufeff1\r\n2\r3", "b": "4", "c": "5"})
    for limit, value in ("MOST_FILES_READ", 2), ("MOST_BYTES_READ", 9):
        with monkeypatch.context() as patch:
            patch.setattr(tree, limit, value)
            found = Tree(folder)
            assert [found.text(folder / name) for name in "aba"] == ["1\n2\n3", "4", "1\n2\n3"]
            assert found.is_whole
            assert (found.text(folder / "c"), found.is_whole) == ("", False)


def family(main, *folders):
    includes, here = Includes(Tree(Path())), Path.cwd()
    files, further = includes.family(here / main, *(here / name for name in folders))
    return names(files), names(further), includes.missing[here / main]


def test_a_source_and_all_that_it_includes(project):
    main = ' include "a.asm"\nx: INCLUDE once B.asm ; c.asm\n;include "c.asm"\n incbin "d.bin"'
    project({"m.asm": main, "a.asm": "#include <m.asm>\n.include b.asm", "b.asm": "", "c.asm": ""})
    assert family("m.asm") == ("m.asm a.asm b.asm", "", ["d.bin"])
    write({"d.bin": ' include "c.asm"'})
    assert family("m.asm") == ("m.asm a.asm b.asm", "", [])


def test_an_include_is_looked_for_in_named_folders_and_then_anywhere(project):
    project(
        dict.fromkeys(["top", "inc/a", "other/a", "far/sub/b", "far/c", "x/c", "s/d/e", "x/e"], "")
    )

    def including(text, *folders):
        write({"s/m.asm": text})
        return family("s/m.asm", *folders)

    table = {
        " include top": ("s/m.asm top", "", []),
        " include a": ("s/m.asm", "", ["a"]),
        "include top": ("s/m.asm top", "", []),
        (" include a", "inc"): ("s/m.asm inc/a", "", []),
        " incdir d\n include e": ("s/m.asm s/d/e", "", []),
        " include sub\\b\n include c": ("s/m.asm far/sub/b far/c", "far", []),
        " include ../b": ("s/m.asm", "", ["../b"]),
    }
    check(including, table)


def test_a_directive_counts_only_near_the_start_of_its_line(project):
    project({"a": ""})
    for indent, count in (199, 2), (200, 1):
        write({"m.asm": "\n" + " " * indent + "include a"})
        assert len(family("m.asm")[0].split()) == count


def test_the_roots_are_what_nothing_includes(project):
    files = {
        "a/m.asm": " include p.asm\n include m.asm\n incbin d.asm",
        "z.asm": " include ../q.inc",
    }
    folder = project(
        files | dict.fromkeys(["a/p.asm", "b/p.asm", "a/d.asm", "a/q.inc", "b/q.inc", "l.lk"], "")
    )
    assert names(Includes(Tree(folder)).roots()) == "z.asm a/d.asm a/m.asm b/p.asm"


def test_the_names_of_data_and_of_the_output(project):
    text = ' incbin "gfx/Font.bin.zx0"\n include x.asm\n binary map.bin\n OUTPUT out/g.rom ; a'
    folder = project({"m.asm": text, "n.asm": ' fname "a b"'})
    includes = Includes(Tree(folder))
    assert includes.data_names([folder / "m.asm"]) == {"font", "map"}
    assert [includes.output_name([folder / f"{n}.asm"]) for n in "mno"] == [
        "out/g.rom",
        "a b",
        None,
    ]


def test_how_like_a_program_a_source_is(project):
    folder = project({})

    def likeness(*texts):
        write({str(n): text for n, text in enumerate(texts)})
        return Includes(Tree(folder)).likeness([folder / str(n) for n in range(len(texts))])

    table = {
        PLAIN: 2,
        " dw $4241\n ret": 2,
        " db 0FEh\n dw 1\n ret": 2,
        " org 100h\n ret": 2,
        (" ret", " .rom"): 2,
        " org 4000h\n ret": 1,
        (" db 1", " ret"): 1,
        " ret": 0,
        ' db "AB"': 0,
        " .area A\n" + PLAIN: 0,
        " org 1\n".ljust(29_997) + "ret": 1,
        " org 1\n".ljust(29_998) + "ret": 0,
    }
    check(likeness, table)
