import pytest

from msxbench import BuildError, MsxbenchError, assemble
from msxbench.project.targets import load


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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('sorce = "a.asm"', "unknown key 'sorce'; did you mean 'source'"),
        ("source = 5", "'source' must be"),
        ('source = "a.asm"\nhz = 55', "one of 50, 60"),
        ('source = "a.asm"\nversion = 2', "has version 2"),
        ('source = "a.asm"\nwarnings = { truncate = "off" }', "did you mean 'truncated'"),
        ('source = "a.asm"', "cannot find the source"),
        ("source = ", "msxbench.toml: Invalid value"),
        ("", "needs either a 'source'"),
    ],
)
def test_a_wrong_project_file_is_refused_with_the_cause(tmp_path, text, message):
    write(tmp_path, msxbench_toml=text)
    with pytest.raises(MsxbenchError, match=message):
        assemble(tmp_path)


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


@pytest.mark.parametrize(
    ("suffix", "text", "offset"),
    [
        (".sym", "go: equ 8010h", -1),
        (".sym", "go: EQU 0x00008010", -1),
        (".sym", "go: equ 8010h ; offset 006010h\r\n", 0x6010),
        (".sym", "go: equ 8010h ; offset 0F0010h", -1),
        (".sym", "; banks\n02:8010 go", 0x8010),
        (".noi", "DEF go 0x28010", 0x8010),
    ],
)
def test_a_rom_takes_its_symbols_from_a_file_beside_it(tmp_path, suffix, text, offset):
    (tmp_path / "game.rom").write_bytes(bytes(0x20000))
    (tmp_path / f"game{suffix}").write_text(text)
    program = load(tmp_path / "game.rom")
    assert program.symbols == {"go": 0x8010}
    assert program.labels[0].offset == offset


@pytest.mark.parametrize(("size", "message"), [(0, "is empty"), (4 << 20 | 1, "larger than")])
def test_an_empty_or_oversized_rom_is_refused(tmp_path, size, message):
    (tmp_path / "game.rom").write_bytes(bytes(size))
    with pytest.raises(MsxbenchError, match=message):
        load(tmp_path / "game.rom")
