"""The files that a build writes, with a disk image as one of them."""

import os
from pathlib import Path

import pytest

from msxbench.disks.fat import Volume
from msxbench.disks.sectors import LARGE, Sectors
from msxbench.files import digest
from msxbench.program import Program
from msxbench.project import records
from msxbench.project.c.writing import write_cartridge
from msxbench.project.disks import disk_of_build, with_loader
from msxbench.project.project_file import Project
from msxbench.project.settings import resolve
from msxbench.project.targets import assemble, find_project
from msxbench.project.writing import Wanted, build_files
from tests.folders import PLAIN, check, outcome, refusal, short, write

DOS, BLOAD = " org 100h\n ret\n", " bload go\ngo: ret\n ram 0D000h\nv: ds 1\n endram\n"
TWO = ' output "d\\x.bin"\n db 1\n output "y.dsk"\n db 2\n'


def built(*targets, **names):
    """The names of the outputs. A build that fails has a question mark."""
    wanted = Wanted(**{option: Path(name) for option, name in names.items()})
    jobs = list(build_files(map(find_project, targets), resolve, wanted))
    for output in (output for job in jobs for output in job.outputs):
        assert output.path.read_bytes() == output.data or not output.path.is_file()
    return "; ".join(" ".join(short(x.path) for x in job.outputs) or "?" for job in jobs)


@pytest.mark.parametrize(
    ("source", "names", "expected"),
    [
        (PLAIN, {}, "s/a.rom"),
        (DOS, {}, "s/a.com"),
        (" ret", {"symbols": "a.sym", "listing": "a.lst"}, "s/a.bin a.sym a.lst"),
        (" jp gone", {}, "?"),
        (" mvi a,1", {}, "?"),
        ("", {}, "s/a.asm gives no bytes; nothing is written"),
        ("", {"symbols": "a.sym"}, "s/a.bin a.sym"),
        ("", {"listing": "a.lst"}, "s/a.bin a.lst"),
        (TWO, {}, "s/d/x.bin s/y.dsk"),
        (TWO, {"output": "o"}, "o y.dsk"),
        (TWO, {"output": "old"}, "old y.dsk"),
        (' output "x.dsk"\n db 1', {}, "s/x.dsk"),
        (" ret", {"output": "o", "listing": "s/a.asm"}, "s/a.asm is an input of this build"),
        (" ret", {"output": "o", "listing": "o"}, "two outputs are both named o"),
    ],
)
def test_the_names_of_the_outputs(project, source, names, expected):
    project({"s/a.asm": source, "old": ""})
    assert outcome(built, "s/a.asm", **names).partition(", so ")[0] == expected


def test_further_outputs_stay_with_the_source_if_the_first_goes_to_the_null_device(project):
    project({"a.asm": TWO})
    assert built("a.asm", output=os.devnull).endswith(" y.dsk")


def test_a_project_file_names_the_output_or_lends_its_folders_name(project):
    project({"s/a.asm": TWO, "s/b.asm": PLAIN, "msxbench.toml": 'source = "s/b.asm"'})
    assert built(".", ".") == "game.rom"
    write({"msxbench.toml": 'source = "s/a.asm"\noutput = "o/g.rom"'})
    assert built(".") == "o/g.rom o/y.dsk"
    for option in "output", "symbols", "listing":
        message = "-o, --sym and --list name one file, so they need a single TARGET"
        assert refusal(built, ".", "s/b.asm", **{option: "x"}) == message


def test_a_bundled_game_is_built_into_the_current_folder(project):
    project({"m.asm": " ret"})
    game = find_project("turtle")._replace(source=Path.cwd() / "m.asm")
    (job,) = build_files([game], resolve, Wanted())
    assert short(job.outputs[0].path) == "turtle.rom"


def test_the_suffix_tells_the_format(project):
    project({"a.asm": " org 1\ngo: ret"})
    built("a.asm", output="a.HEX", symbols="a.NOI")
    assert Path("a.HEX").read_text().split() == [":01000100C935", ":00000001FF"]
    assert "DEF go " in Path("a.NOI").read_text()
    built("a.asm", symbols="a.sym")
    assert "go: equ " in Path("a.sym").read_text()


def test_a_later_target_reads_what_an_earlier_one_has_just_written(project):
    project({"a.asm": " db 1,2,3", "b.asm": ' incbin "a.bin"'})
    for data in b"\1\2\3", b"\4\5\6":
        write({"a.asm": f" db {data[0]},{data[1]},{data[2]}"})
        assert built("a.asm", "b.asm") == "a.bin; b.bin"
        assert Path("b.bin").read_bytes() == data
    assert (records.fact_about(Path("a.bin")), records.fact_about(Path("b.bin"))) == (
        digest(data),
        None,
    )


def test_a_target_that_is_built_again_is_checked_again(project):
    project({"a.asm": " db 1", "b.asm": ' output "c.txt"\n incbin "a.bin"', "c.txt": "notes"})
    assert "does not look like the output of a build" in refusal(built, "a.asm", "b.asm")


def test_a_build_notes_the_symbols_that_it_leaves_behind(project):
    project({"a.asm": "go: ret", "a.sym": "go equ 5"})
    built("a.asm")
    assert " is not for " in records.fact_about(Path("a.sym"))


def test_the_cartridge_of_a_program_in_c(project):
    here = project({"s/m.c": ""})
    program = Program(b"AB", files=[here / "s/m.c"])

    def written(fields, **names):
        wanted = Wanted(**{option: Path(name) for option, name in names.items()})
        outputs = write_cartridge(Project(here, here / "s/m.c", **fields), program, wanted)
        assert outputs[0].path.read_bytes() == b"AB"
        return " ".join(short(output.path) for output in outputs)

    assert written({}, symbols="a.sym") == "s/m.rom a.sym"
    assert written({"file": here / "p.toml"}) == "game.rom"
    assert [written({"output": here / "o"}), written({"output": here / "o"}, output="p")] == [
        "o",
        "p",
    ]
    for names in {"listing": "a"}, {"output": "a.IHX"}:
        assert refusal(written, {}, **names).startswith(
            "a source in C gives a ROM and symbols, but"
        )
    assert refusal(written, {}, output="s/m.c").startswith("s/m.c is an input")
    assert refusal(written, {}, output="a", symbols="a").startswith("two outputs")


def files_of(image):
    volume = Volume(Sectors(image))
    return {name: volume.read(entry) for name, entry in volume.files().items()}


def test_a_disk_starts_the_program_and_has_the_files_that_it_names(project):
    source = DOS + ' db "A.DAT"\n output "more.bin"\n db 2'
    project({"a.asm": ' output "x"\n' + source, "a.dat": "1", "b.dat": ""})
    assert built("a.asm", output="go.v2.dsk") == "go.v2.dsk"
    assert files_of(Path("go.v2.dsk").read_bytes()) == {
        "A.DAT": b"1",
        "MORE.BIN": b"\2",
        "GO.COM": b"\xc9A.DAT",
        "AUTOEXEC.BAT": b"GO\r\n",
    }


def test_what_can_be_made_into_a_disk(project):
    here = project({})

    def disk(data, name="a.dsk"):
        return disk_of_build(Path(name), Program(data, files=[here / "a.asm"]), {})

    for name in "a b.dsk", "a+.dsk":
        image, loader = disk(b"\xfe1", name), b'10 BLOAD"PROGRAM.BIN",R\r\n\x1a'
        assert files_of(image) == {"PROGRAM.BIN": b"\xfe1", "AUTOEXEC.BAS": loader}
    assert (len(image), disk(image)) == (720 * 1024, image)
    boot = b"\xeb".ljust(11) + b"\0\2".ljust(10)
    for medium, kilobytes in (b"\xf8", 360), (b"\xf9", 720):
        assert disk(boot + medium) == (boot + medium).ljust(kilobytes * 1024, b"\0")
    none = (
        "cannot make a.dsk: a disk starts a DOS program (org 100h), a BLOAD file or "
        "a boot sector, and this is none of them"
    )
    table = dict.fromkeys(
        [b"\xeb".ljust(30), b"\0" + boot[1:], b"\xfe".ljust(0x4000) + b"AB"], none
    )
    check(disk, table)
    assert refusal(disk, b"\xfe".ljust(713 * 1024)) == "the files do not fit the 720 KB of a.dsk"


def test_a_loaders_folder_is_the_disk_and_the_built_files_lie_over_it(project):
    files = {
        "go.bas": '1 BLOAD"A":BLOAD"B.PNG":BLOAD"C":BLOAD"GONE"',
        "a": "old",
        "a.sym": "old equ 1",
    }
    project(
        files
        | {"b.png": "B", "b.sym": "b equ 4000h", "c": "C", "d.png": "", "e": "E", "a.asm": BLOAD}
    )
    part = assemble("a.asm")
    assert part.label_named["go"].offset == 7
    program = with_loader(Path("go.bas"), {"a": part})
    on_disk = files_of(program.data)
    assert (list(on_disk), on_disk["A"]) == (["A", "B.PNG", "C", "E", "GO.BAS"], part.data)
    assert list(map(short, program.files)) == ["go.bas", "a.asm", "b.png", "b.sym", "c"]
    start = 14 * 512  # of the first cluster
    for each in program, program.parts["A"]:
        assert [each.label_named[name].offset for name in ("go", "v")] == [start + 7, -1]
        assert [placed.offset for placed in each.placed] == [start, start + 7, -1]
    assert (list(program.parts), program.parts["A"].recipe) == (["A", "B.PNG"], part.recipe)


def test_a_loader_gets_a_large_disk_if_it_needs_one(project):
    project({"go.bas": "1 END", "big": bytes(720 * 1024), "empty.bas": "\n"})
    assert Sectors(with_loader(Path("go.bas"), {}).data).geometry == LARGE
    assert refusal(with_loader, Path("empty.bas"), {}) == "empty.bas has no line of BASIC"
