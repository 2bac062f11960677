"""Each of the deeper checks also stops the debugger, and fails a test with `checks=True`."""

import subprocess
import sys

import pytest

from msxbench.debugger import Session

IDLE = "idle: ei\n halt\n jr idle\n"
# The line to blame has a comment.
CASES = {
    "interrupt-race": "start: ei\n ld a,(0FC9Eh)\n ld l,a\n ld a,(0FC9Fh) ; !\n ld h,a\n"
    " ld (0C000h),hl\n jr start\n",
    "interrupt-clobber": "start: di\n ld hl,tick\n ld (0C0FFh),hl\n ld a,0C0h\n ld i,a\n im 2\n"
    " ld de,0D000h\n xor a\n ei\nmain: ld (de),a\n jr main\n"
    "tick: inc de ; !\n jp 38h\n",
    "overrun": " ram\nshots: ds 8\nlives: ds 1\n endram\nstart: ld hl,shots\n ld b,9\n"
    "clear: ld (hl),0 ; !\n inc hl\n djnz clear\n" + IDLE,
    "wrong-bank": "start: ld a,(far) ; !\n" + IDLE + " ds 4000h\nfar: db 1\n",
    "freeze": "start: xor a\n ld (0C000h),a\n ei\nwait: ld a,(0C000h) ; !\n or a\n jr z,wait\n"
    + IDLE,
    "contract": "start: call work\n" + IDLE + "; clobbers: af\nwork: inc b ; !\n ret\n",
    "machine-assumption": "start: di\n ld a,30\n out (0A0h),a ; !\n in a,(0A2h)\n" + IDLE,
}


@pytest.mark.parametrize("name", CASES)
def test_the_debugger_stops_once_and_names_the_line(tmp_path, name):
    path = tmp_path / "game.asm"
    path.write_text(" cartridge start\n" + CASES[name])
    session = Session(path)
    session.stop_on_findings = True
    stop = session.resume(30)
    assert stop.reason == "finding"
    assert [(one.name, one.span.text[-1]) for one in stop.diagnostics] == [(name, "!")]
    assert session.resume(5).diagnostics == ()


@pytest.mark.slow
def test_a_marked_test_fails(tmp_path):
    for number, source in enumerate(CASES.values()):
        (tmp_path / f"game{number}.asm").write_text(" cartridge start\n" + source)
    tests = [
        f"@pytest.mark.msx('game{number}.asm', checks=True)\n"
        f"def test_{number}(machine):\n    machine.run_frames(30)\n"
        for number in range(len(CASES))
    ]
    (tmp_path / "test_games.py").write_text("import pytest\n" + "".join(tests))
    command = [sys.executable, "-m", "pytest", "-q"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert f"{len(CASES)} failed in" in output
    assert [name for name in CASES if f"[{name}]" not in output] == []
