"""What works on one MSX and not on another, and the reports of `msxbench check`."""

import hashlib
import json
import shlex
from pathlib import Path

import pytest

from msxbench import Machine
from msxbench.analysis.checks import check
from msxbench.analysis.kept import last_findings
from msxbench.cli import main
from msxbench.errors import UnknownName
from msxbench.replay import Replay
from tests.analysis.mistakes import AT_VRAM, BURN, IDLE
from tests.sources import cartridge, lines

SOLID_SPRITE = "ld hl,0x3800 | ld bc,8 | ld a,255 | call 0x56"
FIVE_SPRITES = "table: | db 50,0,0,15,50,20,0,15,50,40,0,15,50,60,0,15,100,80,0,15,208"


def run(text, frames=8, machines=(), **options):
    machine = Machine(cartridge(lines(text)), **options)
    return check(machine, frames, ["interrupt-race", "interrupt-clobber"], machines=machines)


def blamed(outcome):
    return [(f.name, f.is_note, f.span.text.strip()) for f in outcome.findings]


def error_at(line):
    return [("machine-assumption", False, line)]


def register(number, value):
    return f"di | ld a,{value} | out (0x99),a | ld a,{0x80 + number} | out (153),a"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (register(15, 1), error_at("out (153),a")),
        (f"{register(15, 1)} | {register(7, 4)}", []),
        (f"{register(7, 0)} | {register(15, 0)}", [("machine-assumption", True, "out (153),a")]),
        (register(8, 0), error_at("out (153),a")),
        (register(0, 0x20), error_at("out (153),a")),
        (register(0, 0x80), []),
        (register(2, 0x16), error_at("out (153),a")),
        (register(2, 0x06), []),
        ("di | ld a,16 | out (0xA0),a | ld a,15 | out (0xA0),a | in a,(0xA2)", []),
        ("di | ld a,24 | out (0xA0),a | out (0xA1),a", error_at("out (0xA0),a")),
    ],
)
def test_numbers_and_bits_that_other_chips_take_otherwise(text, expected):
    assert blamed(run(f"{text} | {IDLE}", model="msx1")) == expected


@pytest.mark.parametrize(
    ("write", "filled", "others"),
    [
        ("0x0004", 8, "Toshiba"),
        ("0x0004", 0x1800, None),
        ("0xE003", 8, "MSX2"),
        ("0x0304", 8, None),
    ],
)
def test_mirrored_tables_count_if_the_picture_differs(write, filled, others):
    fill = f"ld hl,0 | ld bc,{filled} | ld a,255 | call 0x56"
    outcome = run(f"ld a,2 | call 0x5F | {fill} | ld bc,{write} | call 0x47 | {IDLE}", 50)
    assert blamed(outcome) == (error_at("call 0x47") if others else [])
    assert all(others in finding.message for finding in outcome.findings)


@pytest.mark.parametrize(("after", "is_blamed"), [("nop", True), ("ei", False), ("di", False)])
def test_calslt_may_return_with_interrupts_off(after, is_blamed):
    call = "ld iy,(0xFCC0) | ld ix,0x47 | ld bc,0x0407 | call 0x1C"
    outcome = run(f"{call} | {after} | halt | {IDLE}")
    assert (error_at("call 0x1C")[0] in blamed(outcome)) == is_blamed


@pytest.mark.parametrize(("bank", "count"), [(31, 0), (32, 1)])
def test_a_konami_cartridge_ends_at_256_kb(bank, count):
    code = bytes([0x3E, bank, 0x32, 0x00, 0x60, 0xFB, 0x76, 0x18, 0xFC])
    rom = (b"AB\x10\x40".ljust(16, b"\0") + code).ljust(512 * 1024, b"\xff")
    findings = check(Machine(rom, model="msx1", mapper="konami"), 5, machines=()).findings
    assert [(f.name, f.where.address) for f in findings] == [("machine-assumption", 0x4012)] * count


@pytest.mark.parametrize(("wait", "count"), [("inc hl | inc hl", 1), ("nop | nop | nop", 0)])
def test_the_address_may_change_27_cycles_after_a_byte(wait, count):
    outcome = run(
        f"again: | {AT_VRAM} | out (0x98),a | {wait} | out (153),a | out (153),a | jr again"
    )
    assert blamed(outcome) == [("vram-too-fast", False, "out (153),a")] * count


@pytest.mark.parametrize(("slot", "empty_on"), [(3, "msx1-eu"), (2, "msx1")])
def test_ram_is_not_in_one_slot_everywhere(slot, empty_on):
    text = f"ld a,{slot} | ld h,0x80 | call 0x24 | ld (0x8100),a | {IDLE}"
    outcome = run(text, 5, "msx1-eu")
    (finding,) = [found for found in outcome.findings if found.name == "machine-assumption"]
    assert finding.span.text.strip() == "ld (0x8100),a"
    assert [machine.model for machine in finding.machines] == [empty_on]


def test_ram_may_be_in_a_subslot():
    own_slot = "di | in a,(0xA8) | ld b,a | rlca | rlca | and 3 | or b | out (0xA8),a"
    outcome = run(f"{own_slot} | ld (0x100),a | ld a,b | out (0xA8),a | {IDLE}", 20, "msx2")
    assert blamed(outcome) == error_at("ld (0x100),a")


def test_the_line_that_pages_the_stack_away_is_blamed():
    text = f"in a,(0xA8) | or 0xF0 | out (168),a | push af | pop af | {IDLE}"
    assert blamed(run(text, 5, "msx1-eu")) == error_at("out (168),a")


def test_a_program_for_more_ram_or_an_msx2_is_not_blamed():
    fill = "ld hl,0x8000 | ld de,0x8001 | ld bc,{} | ld (hl),0 | ldir | " + IDLE
    assert blamed(run(fill.format(254), 5, "msx1-16k")) == error_at("ld (hl),0")
    outcome = run(fill.format(255), 5, "msx1-16k")
    assert (outcome.findings, outcome.left_out) == ([], {"msx1-16k": "the program is for more RAM"})
    assert list(run(IDLE, 5, "msx1-eu", model="msx2").left_out) == ["msx1-eu"]
    with pytest.raises(UnknownName):
        run(IDLE, machines="msx3")


@pytest.mark.parametrize(("turns", "count"), [(2100, 1), (1800, 0)])
def test_a_game_made_at_50_hz_may_be_too_slow_at_60(turns, count):
    text = f"again: | ei | halt | ld bc,{turns} | call burn | jr again | {BURN}"
    outcome = run(text, 30, "msx1", hz=50)
    assert [(f.name, f.machines[0].hz) for f in outcome.errors] == [
        ("machine-assumption", 60)
    ] * count


def test_the_line_that_placed_the_sprite_is_blamed():
    text = (
        f"{SOLID_SPRITE} | ld hl,table | ld de,0xC000 | ld bc,21 | ldir | ld a,52 | "
        "ld (0xC010),a | again: | ei | halt | ld hl,0xC000 | ld de,0x1B00 | ld bc,21 | "
        f"call 0x5C | jr again | {FIVE_SPRITES}"
    )
    assert blamed(run(text)) == [("sprite-overflow", True, "ld (0xC010),a")]


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path("a [game] {0}.asm")
    path.write_text(
        " cartridge start\nstart: ld a,3\n ld h,0x80\n call 0x24\n ld (0x8100),a\n"
        "idle: ei\n halt\n jr idle\n"
    )
    return path


def test_a_finding_is_kept_with_its_keys_outside_the_project(source, capsys):
    assert main(["check", str(source), "--frames", "5", "--machines", "msx1-eu"]) == 1
    line = next(line for line in capsys.readouterr().out.splitlines() if "to see it" in line)
    *command, keys = shlex.split(line.partition(": ")[2])
    options = ["--model", "msx1-eu", "--hz", "50", "--break", f"{source}:5", "--replay"]
    assert command == ["msxbench", "debug", str(source), *options]
    assert Replay.read(keys).length == 5
    assert list(Path().iterdir()) == [source]
    (kept,) = last_findings(source)
    sha1 = hashlib.sha1(source.read_bytes()).hexdigest()
    assert (kept.line, kept.name, kept.sha1) == (5, "machine-assumption", sha1)
    assert last_findings("other.asm") == []


def test_sarif_keeps_users_text_as_text(source, capsys):
    main(["check", str(source), "--frames", "5", "--machines", "msx1-eu", "--format", "sarif"])
    (log,) = json.loads(capsys.readouterr().out)["runs"]
    (result,) = log["results"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "a%20%5Bgame%5D%20%7B0%7D.asm"
    assert (place["region"]["startLine"], result["level"]) == (5, "error")
    assert log["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "machine-assumption"
    assert r"a \[game\] {{0}}.asm:5" in result["message"]["text"]


@pytest.mark.slow
@pytest.mark.parametrize("is_packed", [False, True])
def test_other_processes_find_the_same(source, is_packed, monkeypatch):
    if is_packed:  # as where processes cannot be forks
        monkeypatch.setattr("msxbench.analysis.checks.machines.trials.can_fork", lambda: False)
    alone, shared = (check(Machine(source), 200, jobs=jobs) for jobs in (1, 3))
    assert [str(found) for found in shared.findings] == [str(found) for found in alone.findings]
    assert len(shared.errors) == 1
