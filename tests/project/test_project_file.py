"""msxbench.toml, and a link file as a TARGET."""

from pathlib import Path

import pytest

from msxbench import BuildError, assemble
from msxbench.assembler.source.finding import recording_inputs
from msxbench.project.project_file import members, read_project
from tests.folders import check, refusal


def write(folder, **files):
    for name, text in files.items():
        path = folder / name.replace("__", "/").replace("_", ".")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def test_a_project_file_sets_up_the_build_and_the_machine(tmp_path):
    settings = """
        version = 1
        source = "main.asm"
        include = ["shared"]
        model = "msx2"
        hz = 50
        defines = { LIVES = 3 }
        warnings = { truncated = "warning" }
        checks = { sprite-overflow = false }
    """
    write(
        tmp_path, msxbench_toml=settings, main_asm=' include "x.asm"', shared__x_asm=" db LIVES,300"
    )
    for target in tmp_path, tmp_path / "main.asm":
        program = assemble(target)
        assert (program.data, program.model, program.hz) == (b"\x03\x2c", "msx2", 50)
        assert program.ignored_checks == {"sprite-overflow"}
        assert [warning.name for warning in program.warnings] == ["truncated"]
        assert {path.name for path in program.files} == {"main.asm", "x.asm", "msxbench.toml"}
    assert assemble(tmp_path, defines={"LIVES": 5}).data[0] == 5


ONE_OF = (
    "it needs either a 'source', such as source = \"main.asm\", or "
    "'members', or a 'program', or a 'loader'"
)
FILES = (
    'a \'loader\' goes with a table [files] that names each output, such as "game.bin" = "main.asm"'
)
LINE = 'each line of [files] is like "game.bin" = "main.asm", with the quotes'
FAULTS = {
    "": ONE_OF,
    'source = "a"\nprogram = "b"': ONE_OF,
    "version = 2": "it has version 2; this msxbench reads version 1",
    'sorce = "a"': "unknown key 'sorce'; did you mean 'source'?",
    "source = 5": "'source' must be a file name in quotes",
    'source = "a\\u0000"': "'source' must be a file name in quotes",
    'include = ["a", ""]': "'include' must be a list of folders, such as [\"lib\"]",
    "hz = true": "'hz' must be 50 or 60",
    "hz = 55": "'hz' is one of 50, 60, not 55",
    'loader = "a"': FILES,
    'source = "a"\nfiles = {a = "b"}': FILES,
    'loader = "a"\noutput = "b"\nfiles = {a = "b"}': FILES,
    'loader = "a"\nfiles = {a.bin = "b"}': LINE,
    'loader = "a"\nfiles = {"../a" = "b"}': LINE,
    'program = "a"\ndialect = "pasmo"': "'dialect' is for a 'source'; a 'program' is only loaded",
    "members = []": "'members' lists no project",
    'source = "a"\nrun_from = "b"': "'run_from' names no folder: b",
    'source = "a"\ndefines = {a = []}': "the define 'a' must be a number or text",
    'source = "a"\nchecks = {a = 1}': "the check 'a' must be true or false",
    'source = "a"\nwarnings = {truncate = "off"}': (
        "unknown warning 'truncate'; did you mean 'truncated'?"
    ),
    'source = "a"\nwarnings = {truncated = 1}': (
        "the warning 'truncated' is one of error, warning, off, not 1"
    ),
    'steps = ["make"]': "each step must be a table of its own, under [[steps]]",
    "steps = 1": "each step must be a table of its own, under [[steps]]",
    '[[steps]]\ninputs = ["a"]': 'step 1 needs a command, such as run = "make"',
    "[[steps]]\ninput = 1": "unknown key 'input' in step 1; did you mean 'inputs'?",
    '[[steps]]\ninputs = "a"': "'inputs' of step 1 must be a list, such as [\"maps/*\"]",
    "[[steps]]\nhz = 1": (
        "unknown key 'hz' in step 1; the project's own keys must stand above the first [[steps]]"
    ),
}


def read(text):
    Path("msxbench.toml").write_text(text)
    return read_project(Path("msxbench.toml"))


def test_a_wrong_project_file_is_refused_with_the_cause(project):
    project({})
    check(read, {text: f"msxbench.toml: {fault}" for text, fault in FAULTS.items()})
    assert refusal(read, "source = ").startswith("msxbench.toml: Invalid value")


def test_paths_count_from_the_project_file(project):
    here = project({"d/x": ""})
    text = '\ufeffloader = "d\\\\go.bas"\r[files]\r\n"a.bin" = "s/a.asm"\nb = "b.asm"'
    found = read(text)
    assert (found.loader, found.source) == (here / "d/go.bas", here / "b.asm")
    first, second = members(found)
    assert (first.output, first.run_folders) == (here / "d/a.bin", [here / "s", here])
    assert (second.output, found.name) == (here / "d/b", "game")
    assert members(read(text.replace("\r[", '\nrun_from = "d"\n[')))[0].run_folders == [here / "d"]


def test_members_are_built_into_the_output_folder(project):
    files = {"a/msxbench.toml": 'source = "m.asm"', "b/msxbench.toml": 'program = "m.rom"'}
    here = project(files | {"c/msxbench.toml": 'members = ["../a"]'})
    found = members(read('members = ["[ab]"]\noutput = "roms"'))
    assert [(each.name, each.output) for each in found] == [("a", here / "roms/a.rom"), ("b", None)]
    assert members(read('members = ["a"]'))[0].output is None
    assert members(found[1]) == found[1:]
    with recording_inputs() as watched:
        members(read('members = ["a"]'))
    assert here / "a/msxbench.toml" in watched
    assert refusal(members, read('members = ["c"]')).endswith("c/msxbench.toml has no 'source'")
    assert refusal(members, read('members = ["no*"]')).endswith(": there is no project in 'no*'")


def test_a_project_file_may_have_one_megabyte(project):
    project({})
    file = Path("msxbench.toml")
    file.write_bytes(b'source = "a"'.ljust(1 << 20))
    assert read_project(file).source.name == "a"
    file.write_bytes(bytes((1 << 20) + 1))
    assert "limit of 1,048,576 bytes" in refusal(read_project, file)


@pytest.fixture
def linked(tmp_path):
    write(
        tmp_path,
        game_lk="-mjwx\n-i game.ihx\n"
        "-b _CODE = 0x4000\n-b _DATA = 0xc000\nobj/one.rel\ntwo.rel\n-e",
        src__one_s="main:: call shared\nloop: jr loop\n .area _DATA\nlives: .ds 1",
        two_s="shared:: ret\nloop: nop\n .area _DATA\nscore:: .ds 2",
    )
    return tmp_path / "game.lk"


def test_a_link_file_builds_from_the_sources_of_its_objects(linked):
    program = assemble(linked)
    assert program.data.hex(" ") == "cd 05 40 18 fe c9 00"
    wanted = {
        "main": 0x4000,
        "one.loop": 0x4003,
        "two.loop": 0x4006,
        "lives": 0xC000,
        "score": 0xC001,
    }
    assert wanted.items() <= program.symbols.items()
    assert [warning.name for warning in program.warnings] == ["undeclared-global"]
    assert not assemble(linked, dialect="sdas -g").warnings


def test_a_modules_own_labels_are_not_seen_from_another(linked):
    write(linked.parent, two_s="shared:: ld a,(lives)")
    with pytest.raises(BuildError, match="unknown symbol 'lives'"):
        assemble(linked)
