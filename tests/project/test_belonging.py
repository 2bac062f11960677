"""A project's settings hold however its source is named, and wrong ones are errors."""

from pathlib import Path

import pytest

from msxbench import MsxbenchError, assemble
from msxbench.assembler.source.finding import recording_inputs
from msxbench.project import belonging
from msxbench.project.project_file import members
from msxbench.project.targets import find_project
from tests.folders import refusal, short, write

HARD = " ifdef HARD\n db 1\n else\n db 2\n endif\n"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def game(tmp_path):
    files = {
        "msxbench.toml": 'source = "SRC/msx/a/b/Main.asm"\noutput = "g.rom"\n[defines]\nHARD = 1',
        "src/msx/msxbench.toml": 'source = "other.asm"',
        "src/msx/a/b/main.asm": ' include "../part.asm"',
        "src/msx/a/part.asm": HARD,
        "src/msx/a/tool.asm": HARD,
    }
    write({f"game/{name}": text for name, text in files.items()})
    return tmp_path / "game"


@pytest.mark.parametrize(
    "name",
    ["game/src/msx/a/b/main.asm", "game/src/../src/msx/a/b/main.asm", "GAME/src/msx/a/b/MAIN.ASM"],
)
def test_the_main_source_under_any_name(game, name):
    assert assemble(name).data == b"\1"
    assert find_project(name).output == game / "g.rom"


def test_links_to_the_source_and_from_it(game, tmp_path):
    main = game / "src/msx/a/b/main.asm"
    (tmp_path / "link.asm").symlink_to(main)
    assert assemble("link.asm").data == b"\1"
    write({"outside.asm": HARD})
    main.unlink()
    main.symlink_to(tmp_path / "outside.asm")
    assert assemble(main).data == b"\1"


def test_a_source_outside_the_project_of_the_current_folder(tmp_path, monkeypatch):
    write({"a.asm": HARD, "build/msxbench.toml": 'source="../a.asm"\ndefines={HARD=1}'})
    monkeypatch.chdir(tmp_path / "build")
    assert assemble("../a.asm").data == b"\1"


def test_an_included_file_takes_the_settings_but_not_the_output(game):
    program = assemble(game / "src/msx/a/part.asm")
    assert (program.data, program.name) == (b"\1", "part")
    assert game / "msxbench.toml" in program.files
    assert find_project(game / "src/msx/a/part.asm").output is None


def test_another_source_in_the_folder_stands_alone(game):
    assert assemble(game / "src/msx/a/tool.asm").data == b"\2"


@pytest.mark.parametrize(
    "text",
    [
        'members = ["a/**b"]',
        'members = ["/"]',
        'members = ["."]',
        "members = []",
        f'members = ["{"a" * 5000}"]',
        f'source = "{"a" * 5000}"',
        'source = "."',
        'source = "a.asm"\ndialect = "pasmo --what"',
        'source = "a.asm"\nrun_from = "nowhere"',
        f'source = "a.asm"\ndefines = {{ A = 0x{"f" * 5000} }}',
    ],
    ids=lambda text: text[-30:],
)
def test_a_wrong_value_is_an_error_that_names_the_project_file(tmp_path, text):
    write({"msxbench.toml": text, "a.asm": " nop"})
    with pytest.raises(MsxbenchError, match=r"msxbench\.toml: "):
        assemble(tmp_path)


def test_two_members_do_not_share_an_output(tmp_path):
    write({f"{name}/msxbench.toml": 'source = "m.asm"' for name in ("a/game", "b/Game")})
    write({"msxbench.toml": 'members = ["*/*"]\noutput = "roms"'})
    with pytest.raises(MsxbenchError, match="a/game and b/Game would both be built into roms/Game"):
        members(find_project(tmp_path))


def test_a_member_that_two_patterns_match_is_built_once(tmp_path):
    write({"a/msxbench.toml": 'source = "m.asm"'})
    write({"msxbench.toml": 'members = ["**", "a"]\noutput = "roms"'})
    assert [member.name for member in members(find_project(tmp_path))] == ["a"]


def test_a_repository_is_near_within_six_folders(tmp_path):
    Path(".git").mkdir()
    near = tmp_path / "a/b/c/d/e/main.asm"
    assert belonging.repository_folders(near) == list(near.parents)[:6]
    assert belonging.repository_folders(near / "deeper.asm") == []


def test_includes_are_followed_from_file_to_file():
    files = {
        "m.asm": ' include "a.asm"\n; include c.asm',
        "a.asm": " include a.asm\n include b.asm",
    }
    write(files | {"b.asm": "", "c.asm": "", "msxbench.toml": 'source = "m.asm"'})
    found = [short(belonging.project_of(Path(name)).part_of) for name in ("b.asm", "c.asm")]
    assert found == ["msxbench.toml", None]
    write({"d/new.asm": ""})
    with recording_inputs() as watched:
        belonging.project_of(Path("d/new.asm"))
    assert Path.cwd() / "d/msxbench.toml" in watched


def test_a_wrong_project_file_matters_only_above_the_source(monkeypatch):
    write({"a/msxbench.toml": "?", "a/m.asm": "", "b/m.asm": ""})
    monkeypatch.chdir("a")
    assert belonging.project_of(Path("../b/m.asm")).file is None
    assert "msxbench.toml: " in refusal(belonging.project_of, Path("m.asm"))


def test_where_a_lone_source_may_have_been_assembled_and_may_write(tmp_path, monkeypatch):
    def folders(here, name):
        monkeypatch.chdir(tmp_path / here)
        found = belonging.project_of(Path(name))
        every = found.folder, *found.run_folders
        return " ".join(each.relative_to(tmp_path).as_posix() for each in every)

    write({"r/.git/x": "", "r/s/t/m.asm": "", "p/m.asm": "", "q/.git/x": ""})
    assert folders("r/s/t", "m.asm") == "r/s/t r/s/t"
    assert folders("r", "s/t/m.asm") == "r r/s/t r r/s"
    assert folders(".", tmp_path / "p/m.asm") == "p p ."
    assert folders("q", "../p/m.asm") == "p p q"
    assert folders("q", tmp_path / "p/m.asm") == "p p"
