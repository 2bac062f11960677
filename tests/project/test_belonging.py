"""A project's settings hold however its source is named, and wrong ones are errors."""

import pytest

from msxbench import MsxbenchError, assemble
from msxbench.project.project_file import members
from msxbench.project.targets import find_project
from tests.assembler.test_includes import write

HARD = " ifdef HARD\n db 1\n else\n db 2\n endif\n"


@pytest.fixture
def game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "msxbench.toml": 'source = "SRC/msx/a/b/Main.asm"\noutput = "g.rom"\n[defines]\nHARD = 1',
        "src/msx/msxbench.toml": 'source = "other.asm"',
        "src/msx/a/b/main.asm": ' include "../part.asm"',
        "src/msx/a/part.asm": HARD,
        "src/msx/a/tool.asm": HARD,
    }
    write(tmp_path / "game", files)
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
    write(tmp_path, {"outside.asm": HARD})
    main.unlink()
    main.symlink_to(tmp_path / "outside.asm")
    assert assemble(main).data == b"\1"


def test_a_source_outside_the_project_of_the_current_folder(tmp_path, monkeypatch):
    write(tmp_path, {"a.asm": HARD, "build/msxbench.toml": 'source="../a.asm"\ndefines={HARD=1}'})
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
    write(tmp_path, {"msxbench.toml": text, "a.asm": " nop"})
    with pytest.raises(MsxbenchError, match=r"msxbench\.toml: "):
        assemble(tmp_path)


def test_two_members_do_not_share_an_output(tmp_path):
    write(tmp_path, {f"{name}/msxbench.toml": 'source = "m.asm"' for name in ("a/game", "b/Game")})
    write(tmp_path, {"msxbench.toml": 'members = ["*/*"]\noutput = "roms"'})
    with pytest.raises(MsxbenchError, match="would both be built into"):
        members(find_project(tmp_path))


def test_a_member_that_two_patterns_match_is_built_once(tmp_path):
    write(tmp_path, {"a/msxbench.toml": 'source = "m.asm"'})
    write(tmp_path, {"msxbench.toml": 'members = ["**", "a"]\noutput = "roms"'})
    assert [member.name for member in members(find_project(tmp_path))] == ["a"]
