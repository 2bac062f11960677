"""Variables, loops and jumps, as the MSX-BASIC reference describes them."""

import pytest

from msxbench import Machine, RunError, Unsupported
from msxbench.runtime.basic import flow
from tests.runtime.basic.rig import finish, loader, mistake, progress, run, values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("NUMBER=5:ABC%=2.9:A=NU+AB%+AB:B$=C$", {"NU": 5, "AB%": 2, "A": 7, "B$": ""}),
        ("DEFINT J-K:I=.5:JA=.5:K=.5:L=.5", {"I": 0.5, "JA%": 0, "K%": 0, "L": 0.5}),
        ("DIM A(9):A(0,32767)=3:A=A(0,32767)+A(1)", {"A[0, 32767]": 3, "A": 3}),
        ("FOR I=1 TO 3:S=S+I:NEXT", {"I": 4, "S": 6}),
        ("FOR I=3 TO 1 STEP -1:S=S+I:NEXT I", {"I": 0, "S": 6}),
        ("FOR I=0 TO 1 STEP .5:S=S+1:NEXT", {"I": 1.5, "S": 3}),
        ("FOR I=2 TO 1 STEP 0:S=S+1:NEXT", {"I": 2, "S": 1}),
        ("FOR I=1 TO 2:FOR J=1 TO 2:S=S+1:NEXT J,I", {"I": 3, "J": 3, "S": 4}),
        ("FOR I=1 TO 2:FOR J=1 TO 9:S=S+1:NEXT I", {"I": 3, "J": 1, "S": 2}),
        ("FOR I=1 TO 9:FOR J=1 TO 9:FOR I=1 TO 2:NEXT", {"I": 3, "J": 1}),
        ("FOR I=1 TO 2:IF I=1 THEN FOR J=1 TO 9:NEXT I ELSE NEXT", {"I": 3, "J": 1}),
        ("IF 0 THEN A=1 ELSE IF 2 THEN B=1 ELSE C=1", {"B": 1}),
        ("1 GOSUB 2:B=A:END:C=1\n2 FOR A=5 TO 9:RETURN", {"A": 5, "B": 5}),
        ("1 ON 0 GOTO 3:ON 2 GOTO 3:ON 1 GOSUB 3,9:ON 2 GOTO 9,4\n3 A=A+1:RETURN\n4 END", {"A": 1}),
        ('1 DATA 1,x\n2 READ A,B$,C:RESTORE 3:READ D$:RESTORE:READ E\n3 DATA -&H10',
         {"A": 1, "B$": "x", "C": -16, "D$": "-&H10", "E": 1}),
        ("1 DEFINT A:READ B:FOR I=1 TO 2:CLEAR:READ A:DATA 1.5", {"A": 1.5}),
        ("1 A=1:RUN 3\n2 B=1\n3 C=1", {"C": 1}),
        ("1 B=1:IF TIME<4 THEN A=1:RUN", {"B": 1}),
    ],
)  # fmt: skip
def test_what_a_loader_leaves_in_its_variables(text, expected):
    m = run(text)
    assert (values(m), progress(m)["nesting"], progress(m)["stack"]) == (expected, [], [])


def test_rnd_repeats_for_zero_and_starts_anew_for_a_negative_seed():
    def after(seed):  # the generator of Numerical Recipes
        return (seed * 1664525 + 1013904223) % 2**32

    found = values(run("A=RND(1):B=RND(0):C=RND(.5):D=RND(-5000000)"))
    seeds = after(1), after(1), after(after(1)), after(5_000_000_000)
    assert list(found.values()) == [seed / 2**32 for seed in seeds]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("GOTO 5", "there is no line 5"),
        ("RETURN", "RETURN has no GOSUB"),
        ("FOR I=1 TO 2:RETURN", "RETURN has no GOSUB"),
        ("FOR I=1 TO 2:NEXT J", "NEXT has no FOR"),
        ("1 FOR I=1 TO 2:GOSUB 10\n10 NEXT", "NEXT has no FOR"),
        ("READ A,B:DATA 1", "READ has come to the end of the DATA"),
        ("A(32768)=1", "expected a number from 0 to 32767, not 32768"),
        ("A$=1", "expected a string, not a number"),
        ("POKE 0", "expected ',', not the end of the line"),
    ],
)
def test_a_mistake_is_named(text, message):
    assert mistake(text) == message


def test_variables_and_nesting_have_limits(monkeypatch):
    monkeypatch.setattr(flow, "MOST_VARIABLES", 2)
    monkeypatch.setattr(flow, "DEEPEST_NESTING", 2)
    assert mistake("1 A=1:B=1\n10 C=1") == "there is room for 2 variables"
    assert mistake("1 GOSUB 2\n2 GOSUB 10\n10 GOSUB 11\n11 END") == (
        "more than 2 FORs and GOSUBs are open"
    )


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [("A=1/0", RunError, "1 / 0 has no value"), ('PLAY"C"', Unsupported, "PLAY needs BASIC")],
)
def test_a_failed_statement_has_its_line_and_fails_again_from_a_snapshot(statement, error, message):
    m = loader(f"10 CLS\n20 {statement}\n30 END")
    for _ in range(2):
        with pytest.raises(error, match=f"AUTOEXEC.BAS:2: error: in line 20: {message}"):
            m.run_frames(20)
        m.restore(m.snapshot())


def test_a_statement_takes_7000_cycles_which_count_as_waiting():
    m = loader("A=1:A=2:A=3")
    m.system.start()
    start, waited = m.cycles, m.board.cpu.waited
    m.advance(cycle=start + 1)
    assert (m.cycles - start, m.board.cpu.waited - waited, values(m)) == (7000, 7000, {})
    m.advance(cycle=m.cycles + 1)
    assert values(m) == {"A": 1}


def test_a_snapshot_goes_on_in_another_machine_and_shares_nothing():
    m = loader("FOR I=1 TO 20:S=S+I:NEXT")
    m.run_until(lambda m: values(m).get("S"))
    halfway, twin = m.snapshot(), Machine(m.setup)
    assert values(finish(m))["S"] == 210
    for _ in range(2):
        twin.restore(halfway)
        assert values(twin)["S"] < 210
        assert values(finish(twin))["S"] == 210


@pytest.mark.parametrize(
    ("change", "message"),
    [({"position": "0"}, "position is of the wrong type"), ({"more": 1}, "a part of the loader")],
)
def test_a_damaged_state_is_refused(change, message):
    basic = loader("END").system.basic
    with pytest.raises(ValueError, match=message):
        basic.load({"progress": change, "loads": []})


def test_a_loader_stops_no_run_and_enters_the_bios_as_a_call_would():
    m = loader("BEEP:DEFUSR=&H41:A=USR(0)")
    m.system.start()
    m.advance(cycle=m.cycles + 1)
    start, r = m.cycles, m.registers.r
    assert m.advance(cycle=start + 1) is False
    assert (m.registers.pc, m.cycles - start, (m.registers.r - r) % 128) == (0xC0, 18, 1)
    assert m.advance(m.frame + 10) is False and m.system.basic.is_over
