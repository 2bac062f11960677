"""Each planted mistake under all the checks together, and the command."""

import pickle

import pytest

from msxbench import Machine, assemble
from msxbench.analysis.autoplay import autoplay
from msxbench.analysis.checks import NAMES, Checker, CheckFailed, check
from msxbench.analysis.profile.counting import Profile
from msxbench.cli import main
from msxbench.errors import UnknownName
from tests.analysis.checks.interrupts import cases as interrupt_cases
from tests.analysis.mistakes import CASES, IDLE, VARIABLES
from tests.sources import cartridge, lines
from tools import openmsx


def findings(program, model="msx1", frames=7, machines=(), **options):
    outcome = check(Machine(program, model=model, **options), frames, machines=machines)
    assert outcome.error is None
    return outcome.findings


def test_every_check_has_a_planted_mistake():
    elsewhere = {"overrun", "wrong-bank", "contract"}  # in pointers/test_planted.py
    cases = [*CASES.values(), *interrupt_cases.CASES.values()]
    assert {case.name for case in cases} | elsewhere == set(NAMES)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_planted_mistake_is_found_once_at_its_line(case):
    [finding] = case.findings(planted=True)
    assert finding.name == case.name
    assert finding.span.text.endswith(";!") or case.name == "frame-overrun"


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_its_clean_twin_has_no_finding(case):
    assert case.findings(planted=False) == []


@pytest.mark.parametrize("key", sorted(CASES.keys() - {"missing ret", "small stack", "leak"}))
def test_a_bare_rom_is_judged_the_same(key):
    case = CASES[key]
    for planted in (True, False):
        found = case.findings(planted, bare=True)
        assert [finding.name for finding in found] == [case.name] * planted


HARMLESS = {
    "copying": "ld hl,first | ld de,buffer | ld bc,16 | ldir",
    "copying field by field": "ld a,(counter) | ld (buffer),a | ld hl,(pointer) | ld (first),hl",
    "saving and restoring": "ld a,(counter) | push af | xor a | ld (counter),a | pop af | "
    "ld (counter),a",
    "a byte loaded as a word": "ld (counter),a | ld bc,(counter-1) | spin: | djnz spin",
    "a high byte ignored": "ld (counter),a | ld hl,(counter) | inc hl | ld a,l | cp 3 | jr z,idle",
    "clearing by masks": "ld a,(counter) | and 0xF0 | or 0xF1 | cp 0xF1 | jr z,idle",
    "a test for RAM": "ld hl,0xD000 | ld a,(hl) | cpl | ld (hl),a | cp (hl) | jr z,idle",
    "a test for RAM that meets ROM": "ld hl,0x4000 | ld a,(hl) | cpl | ld (hl),a | cp (hl) | cpl | "
    "ld (hl),a",
    "counting with cpi": "ld hl,buffer | ld bc,9 | count: | cpi | jp pe,count",
    "dropping a word": "dec sp | dec sp | pop af | xor a",
    "filling by pushing": "di | ld (0xE000),sp | ld sp,buffer+4 | push hl | push hl | push hl | "
    "push hl | ld sp,(0xE000)",
    "a skip spelt as data": "xor a | db 0x3E | inc a | db 0xED,0x44",
    "an end in an empty loop": "di | jr $",
    "hidden sprites": "ld hl,buffer | ld (hl),208 | ld de,0x1B00 | ld bc,64 | call 0x5C",
    "the latch with no interrupt source": "ld bc,0xC001 | call 0x47 | ei | out (0x99),a | "
    "ld a,0x87 | out (0x99),a | ld bc,0xE001 | call 0x47",
}


@pytest.mark.parametrize("text", HARMLESS.values(), ids=HARMLESS)
def test_common_idioms_raise_no_alarm(text):
    assert findings(cartridge(lines(f"{text} | {IDLE} | {VARIABLES}"))) == []


def test_a_crash_from_every_slot_is_no_assumption_about_one():
    program = cartridge(lines("ld sp,0xF380 | ei | halt | jp 0xE000"))
    assert [finding.name for finding in findings(program, frames=9, machines="msx1")] == ["runaway"]


def test_a_mapper_register_is_no_rom():
    source = lines(f"ld a,1 | ld (0x7000),a | ld (0x5000),a ;! | {IDLE}")
    [finding] = findings(cartridge(source, "ascii8"))
    assert (finding.name, finding.span.text[-2:]) == ("rom-write", ";!")


def test_a_finding_has_its_count_and_its_calls():
    program = cartridge(
        lines(
            f"ld b,7 | again: | call outer | djnz again | {IDLE} | outer: | push bc | "
            "call inner | pop bc | ret | inner: | ld (start),a | ret"
        )
    )
    [finding] = findings(program)
    assert finding.count == 7
    assert [line.split(" (")[0] for line in finding.stack] == [
        "at inner",
        "called from outer+1",
        "called from again",
    ]


def test_a_mistake_in_a_hook_shows_what_was_interrupted():
    text = "ld hl,hook | ld (0xFDA0),hl | ld a,0xC3 | ld (0xFD9F),a"
    [finding] = findings(cartridge(lines(f"{text} | {IDLE} | hook: | ld (start),a | ret")))
    assert [line.split(" (")[0] for line in finding.stack] == ["at hook", "interrupted idle+1"]


def test_accesses_in_bulk_are_counted_as_single_ones_are():
    counts = []
    for bulk in (True, False):
        machine = Machine(CASES["otir"].program(planted=True))
        if not bulk:
            machine.board.traps.bulk.hold_off()
        with Checker(machine) as checker:
            machine.run_frames(12)
        counts.append([finding.count for finding in checker.findings])
    assert counts[0] == counts[1]


@pytest.mark.parametrize("game", ["shooter", pytest.param("turtle", marks=pytest.mark.slow)])
def test_checking_does_not_change_the_run(game):
    plain, checked = Machine(game), Machine(game)
    with Checker(checked):
        for machine in plain, checked:
            machine.play(autoplay(machine, 120))
            machine.run_frames(120)
    assert plain.snapshot() == checked.snapshot()


def test_a_profile_stays_exact_while_garbage_is_followed():
    machine = Machine(CASES["through a copy"].program(planted=True))
    with Checker(machine) as checker, Profile(machine) as profile:
        machine.run_frames(10)
    assert [finding.name for finding in checker.findings] == ["uninitialised-read"]
    assert profile.cycles == machine.cycles


# Switching off


def test_a_comment_switches_one_line_off():
    source = lines(
        "ld (start),a ; check: ignore rom-write, vdp-latch | ld (start),a ; check: ignore | "
        f"ld (start),a ; check: ignore vdp-latch | {IDLE}"
    )
    [finding] = findings(cartridge(source))
    assert finding.span.text.endswith("ignore vdp-latch")


def test_the_project_file_switches_a_check_off(tmp_path):
    (tmp_path / "main.asm").write_text(lines("cartridge start | start: | ld (start),a | di | halt"))
    project = 'version = 1\nsource = "main.asm"\n[checks]\n{} = false\n'
    (tmp_path / "msxbench.toml").write_text(project.format("rom-write"))
    assert [finding.name for finding in findings(assemble(tmp_path))] == ["di-halt"]
    (tmp_path / "msxbench.toml").write_text(project.format("rom-writes"))
    with pytest.raises(UnknownName, match="did you mean 'rom-write'"):
        findings(assemble(tmp_path))


# In tests and in the debugger

ON_A_KEY = lines(
    "again: | ei | halt | ld a,8 | call 0x141 | rra | jr c,other | ld (counter),a | other: | "
    f"bit 3,a | jr nz,again | ld hl,counter | inc (hl) | jr again | {VARIABLES}"
)


def test_what_was_written_goes_back_with_a_snapshot():
    machine = Machine(cartridge(ON_A_KEY))
    with Checker(machine) as checker:
        machine.run_frames(5)
        before = pickle.loads(pickle.dumps(machine.snapshot()))
        machine.tap("space")
        machine.tap("left", frames=100)
        after = machine.snapshot()
        assert checker.findings == []
        machine.restore(before)
        machine.tap("left")
        assert [finding.name for finding in checker.findings] == ["uninitialised-read"]
        checker.clear()
        machine.restore(after)
        machine.tap("left")
        assert checker.findings == []
        machine.reset()
        machine.run_frames(5)
        machine.tap("left")
        with pytest.raises(CheckFailed, match="nothing has written counter"):
            checker.assert_clean()


def test_what_a_test_writes_counts_as_written():
    machine = Machine(cartridge(ON_A_KEY))
    with Checker(machine) as checker:
        machine.run_frames(5)
        machine.memory["counter"] = 0xFF
        machine.tap("left")
    assert machine.memory["counter"] != 0xFF
    assert checker.findings == []


def test_a_call_is_checked():
    machine = Machine(
        cartridge(lines(f"{IDLE} | bump: | ld hl,counter | inc (hl) | ret | {VARIABLES}"))
    )
    with Checker(machine) as checker:
        machine.call("bump")
    assert [finding.stack[0].split()[1] for finding in checker.findings] == ["bump+3"]


def test_a_finding_can_stop_the_machine():
    machine = Machine(cartridge(lines(f"nop | ld (start),a | after: | {IDLE}")))
    with Checker(machine, stop=lambda finding: True):
        assert machine.advance(20)
    assert machine.registers.pc == machine.program.symbols["after"]


# The command


@pytest.mark.parametrize(
    ("key", "options", "status"),
    [("latch", [], 1), ("latch", ["--ignore", "rom-write,vdp-latch"], 0), ("five sprites", [], 0)],
)
def test_errors_fail_the_command_and_notes_do_not(key, options, status, tmp_path, capsys):
    (rom := tmp_path / "game.rom").write_bytes(CASES[key].program(planted=True).data)
    assert main(["check", str(rom), "--frames", "20", *options]) == status
    assert (f"[{CASES[key].name}]" in capsys.readouterr().out) == (not options)


def test_the_command_gets_past_a_title_and_its_replay_does_too(tmp_path, capsys):
    title = "title: | ei | halt | xor a | call 0xD8 | or a | jr z,title"
    source, replay = tmp_path / "game.asm", tmp_path / "keys.replay"
    source.write_text(lines(f"cartridge title | {title} | ld (title),a | {IDLE}"))
    assert main(["check", str(source), "--frames", "100", "--record", str(replay)]) == 1
    assert "which ran 10 of 10 lines" in capsys.readouterr().out
    assert main(["check", str(source), "--replay", str(replay)]) == 1
    assert main(["check", str(source), "--frames", "30"]) == 0
    assert main(["check", str(source), "--record", str(source)]) == 2


def test_running_past_the_end_of_a_rom_is_a_runaway():
    [finding] = findings(b"AB\x10\x40" + bytes(12) + b"\x3c" * 8)
    assert finding.name == "runaway"


# openMSX's own warnings

CALLBACKS = {
    "vram-too-fast": "VDP.too_fast_vram_access_callback",
    "di-halt": "di_halt_callback",
    "psg-direction": "invalid_psg_directions_callback",
    "uninitialised-read": "umr_callback",
}


@pytest.mark.needs("openmsx")
@pytest.mark.parametrize(
    "key",
    [
        *("otir", "only in the picture", "only with the display on", "reading"),
        *("V9938 in text mode", "halt", "port A as output", "a branch", "a counter"),
    ],
)
@pytest.mark.slow
def test_openmsx_warns_of_the_same(key):
    case = CASES[key]
    for planted in (True, False):
        program = case.program(planted)
        script = f"""
            proc warn {{args}} {{ set ::warned 1 }}
            set ::{CALLBACKS[case.name]} warn
            wait_for_pc {program.symbols["start"]}
            set ::warned 0
            wait_frames 30
            note warned $::warned
        """
        settings = {"too_fast_vram_access": "real"}
        out = openmsx.run(script, rom=program.data, model=case.model, settings=settings)
        ours = findings(program, case.model, frames=300, machines=None, bios=openmsx.CBIOS)
        assert out.numbers("warned") == [[planted]]
        assert [finding.name for finding in ours] == [case.name] * planted
