"""Programs in C, built by the real SDCC. Expected values come from Python's own arithmetic."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from msxbench import Machine, UsageError, assemble
from msxbench.cli import main
from msxbench.debugger import Session
from msxbench.project.c.compiling import LIBRARY
from msxbench.project.targets import load

pytestmark = pytest.mark.needs("sdcc")

SOURCE = """\
#include <stdint.h>
#include <stdbool.h>
#define FAST __z88dk_fastcall
typedef struct { uint8_t x; int16_t y; unsigned f:3; signed g:4; char name[3]; } Enemy;
Enemy enemies[4];
uint8_t grid[2][3];
uint16_t score = 1000;
static int8_t hidden;
const uint8_t table[] = {1, 2, 3};
int mix(uint8_t a, int8_t b) { return a + b; }
int8_t less(int a, int b, int8_t c) { return a - b - c; }
long wide(long a, uint8_t b) { return a - b; }
long old(uint8_t a, long b) __sdcccall(0) { return b - a; }
uint8_t fast(uint8_t a) FAST { return a + 1; }
long fast_long(long a) FAST { return a + 1; }
int callee(char a, int b, int c) __z88dk_callee { return a + b - c; }
int small(char a, int b) __smallc { return b - a; }
float scale(float a, float b) { return a * b; }
bool both(bool a, bool b) { return a && b; }
uint16_t get_score(void) { return score; }
void bump(Enemy *e) { e->y += e->x; }
int total(const int8_t *items, uint8_t n)
{
    volatile int sum = 0;
    static uint8_t calls;
    calls++;
    while (n--)
        sum += *items++;
    return sum;
}
void main(void)
{
    hidden = -5;
    enemies[2].y = total(table, 3) - 300;
    for (;;);
}
"""


@pytest.fixture(scope="module", autouse=True)
def _cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


def sdcc(folder, *options, source=SOURCE):
    """As a project's own makefile would, into out/."""
    (folder / "game.c").write_text(source)
    (folder / "out").mkdir()
    shutil.copy(LIBRARY / "crt0.s", folder / "out")
    common = ["sdcc", "-mz80", "--max-allocs-per-node", "100", *options]
    places = ["--no-std-crt0", "--code-loc", "0x4010", "--data-loc", "0xc000"]
    for command in (
        ["sdasz80", "-lo", "out/crt0.s"],
        [*common, "-c", "game.c", "-o", "out/"],
        [*common, *places, "out/crt0.rel", "out/game.rel", "-o", "out/game.ihx"],
        ["makebin", "-s", "49152", "out/game.ihx", "game.rom"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    rom = folder / "game.rom"
    rom.write_bytes(rom.read_bytes()[0x4000:])
    return rom


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return sdcc(tmp_path_factory.mktemp("debug"), "--debug").parent


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    source = tmp_path_factory.mktemp("compiled") / "game.c"
    source.write_text(SOURCE)
    return assemble(source)


CALLS = [
    ("mix", (200, -7), 193),
    ("less", (1000, 1010, -3), -7),
    ("wide", (-70000, 200), -70200),
    ("old", (200, 1 << 20), (1 << 20) - 200),
    ("fast", (41,), 42),
    ("fast_long", (0xFFFF,), 0x10000),
    ("callee", (1, 20, 300), -279),
    ("small", (1, -20), -21),
    ("both", (True, False), False),
    ("get_score", (), 1000),
    ("total", (b"\x01\xff\x05", 3), 5),
    ("total", ([-100, -100], 2), -200),
    ("total", ("table", 3), 6),
]


def check_calls(program):
    machine = Machine(program)
    for name, arguments, expected in CALLS:
        assert machine.call(name, *arguments).value == expected, name
        assert machine.routine(name)(*arguments).value == expected, name


def test_every_convention_of_a_compiled_source(compiled):
    check_calls(compiled)
    assert Machine(compiled).call("scale", 1.5, -2.25).value == -3.375


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "--debug", "--sdcccall 0", "--sdcccall 0 --debug"])
def test_the_convention_of_another_build_is_found(options, tmp_path):
    check_calls(load(sdcc(tmp_path, *options.split())))


def test_arguments_may_be_named(compiled):
    assert Machine(compiled).routine("wide")(b=255, a=-(2**31) + 255).value == -(2**31)


def test_sweeps_have_an_axis_for_each_argument(compiled):
    machine = Machine(compiled)
    swept = machine.routine("callee").sweep(range(3), -500, range(-2, 2))
    assert (swept.value == np.arange(3)[:, None] - 500 - np.arange(-2, 2)).all()
    assert swept.inputs["c"][0, 0] == -2
    assert machine.routine("scale").sweep([0.5, 3], 2.0).value.tolist() == [1, 6]
    scores = machine.routine("get_score").sweep(memory={"score": range(255, 258)})
    assert scores.value.tolist() == [255, 256, 257]


def test_what_a_pointer_points_to_comes_back(compiled):
    assert Machine(compiled).routine("bump")({"x": 3, "y": -10}).after["e"].y == -7


def test_wrong_arguments_are_named(compiled):
    mix = Machine(compiled).routine("mix")
    with pytest.raises(UsageError, match=r"mix\(a, b\) takes 2 arguments"):
        mix(1)
    with pytest.raises(UsageError, match="256 does not fit in 'a'"):
        mix(256, 0)


def test_start_up_keeps_what_was_written_before(compiled):
    machine = Machine(compiled)
    machine.memory["score"] = 0x1FF
    assert machine.routine("get_score")().value == machine.call("get_score").value == 0x1FF


def test_structures_and_arrays_by_name(compiled):
    machine = Machine(compiled)
    machine.run_frames(5)
    memory = machine.memory
    assert memory["enemies[2].y"] == memory.value("enemies")[2].y == -294
    assert (memory["hidden"], memory["total.calls"], memory["table[2]"]) == (-5, 1, 3)
    memory.update({"enemies[1]": {"f": 5, "g": -3}, "grid": [[1, 2, 3], [4]]})
    assert memory.read("enemies[1].f", 1) == bytes([0b1101_101])
    assert memory.value("grid") == [[1, 2, 3], [4, 0, 0]]
    with pytest.raises(UsageError, match="has 4 elements"):
        memory["enemies[4].x"]


def test_the_debugger_shows_c(compiled):
    session = Session(Machine(compiled))
    session.break_at("game.c:29")
    session.run_frames(5)
    assert session.span.line == 29
    assert session.show("sum") == "6"
    assert session.evaluate("score + hidden + table[1]") == 997
    session.assign("enemies[1].y", -2)
    assert session.show("enemies[1]") == "{x: 0, y: -2, f: 0, g: 0, name: [0, 0, 0]}"


@pytest.mark.slow
@pytest.mark.parametrize("without", ["", "*.lst", "*.cdb", "*.noi", "*.ihx *.map"])
def test_lines_and_sizes_from_the_files_that_are_there(folder, without):
    for pattern in without.split():
        for path in (folder / "out").glob(pattern):
            path.unlink()
    program = load(folder / "game.rom")
    sizes = {
        name: program.extents[name].size for name in ("enemies", "grid", "hidden", "total.calls")
    }
    assert sizes == {"enemies": 28, "grid": 6, "hidden": 1, "total.calls": 1}
    assert program.label_named["total"].span[:2] == (str(folder / "game.c"), 22)
    assert program.label_named["grid"].span.line == 6
    assert program.symbols["_mix"] == program.symbols["mix"]


@pytest.mark.slow
def test_intel_hex_is_a_cartridge(folder):
    assert load(folder / "out/game.ihx").data == (folder / "game.rom").read_bytes()[:0x4000]


@pytest.mark.slow
def test_types_are_read_from_the_source_where_there_is_no_cdb(folder, compiled):
    (folder / "out/game.cdb").unlink()
    read = load(folder / "game.rom").declarations
    for name in "enemies", "grid", "score", "hidden":
        assert read.type_of(name) == compiled.declarations.variables[name]


def test_a_watchpoint_is_on_the_variable_and_not_on_its_value(compiled):
    session = Session(Machine(compiled))
    session.break_at("main")
    session.run_frames(5)
    session.watch("enemies[2].y")
    session.run_frames(5)
    assert session.last_write("hidden").span.line == 33
    assert session.stop.reason == "watchpoint"
    assert session.last_write("enemies[2].y").span.line == 34


@pytest.mark.slow
def test_inline_assembly_has_its_own_lines(tmp_path):
    lines = ["#define N 5", "void main(void) {", "__asm", "ld a,#N", "#if 0", "ld b,a", "#endif"]
    lines += ["again: ld c,a ; why", "", "jr again", "__endasm;", "}"]
    (tmp_path / "a.c").write_text("\n".join(lines))
    placed = assemble(tmp_path / "a.c").placed
    assert [each.span.line for each in placed if each.span.path.endswith("a.c")] == [4, 8, 10, 12]


@pytest.mark.slow
def test_the_template_builds_passes_its_tests_and_is_clean(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["new", "--c", "stars"]) == 0
    monkeypatch.chdir("stars")
    assert main(["check", "--frames", "200"]) == 0
    assert not list(tmp_path.rglob("*.rom"))
    assert main(["build", "-D", "LIVES=7"]) == 0
    machine = Machine("stars.rom")
    machine.run_frames(30)
    assert machine.vram[0x1800 + 28] == ord("7")
    subprocess.run([sys.executable, "-m", "pytest", "-q"], check=True, capture_output=True)


@pytest.mark.slow
def test_listings_that_the_linker_has_relocated(tmp_path):
    rom = sdcc(tmp_path, "-Wl-u")
    (tmp_path / "out/game.lst").unlink()
    assert load(rom).label_named["total"].span.line == 22
    assert load(rom).extents["hidden"].size == 1


@pytest.mark.slow
@pytest.mark.parametrize("convention", ["0", "1"])
def test_results_tell_the_convention_where_nothing_has_parameters(convention, tmp_path):
    source = "typedef enum {A = 1 << 8, B} E;\nE e = B;\nE get(void) { return e; }\n"
    machine = Machine(
        sdcc(tmp_path, "--sdcccall", convention, source=source + "void main(void) {}\n")
    )
    assert machine.call("get").value == machine.memory["e"] == 257
