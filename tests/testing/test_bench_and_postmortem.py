"""What is shown below a failure, without running pytest."""

import re
import sys
from types import SimpleNamespace

import pytest

import msxbench.testing
from msxbench import Machine
from msxbench.replay import Replay
from msxbench.testing import postmortem
from msxbench.testing.bench import Bench, file_name
from msxbench.testing.journal import Journal
from tests.runtime.dos.rig import with_disk
from tests.sources import lines, machine
from tests.testing.failures import is_hidden

SOURCE = lines(
    "ei | idle: | halt | jr idle"
    " | add_one: | inc a | ld (0C000h),a | ld ixl,a | ret"
    " | slow: | ld bc,8000 | again: | dec bc | ld a,b | or c | jr nz,again | ret"
    " | fetch: | ld a,(0C000h) | inc a | ld (0C000h),a | call helper | ret | helper: | nop | ret"
)
IDLE = lines("ei | idle: | halt | jr idle | small: | ld b,1 | ld hl,2 | ret")


@pytest.fixture
def bench():
    return Bench()


@pytest.fixture
def new(bench):
    def new():
        made = machine(SOURCE, contracts=False)
        bench.adopt(made, {})
        return made

    return new


@pytest.fixture
def report(bench, tmp_path):
    config = SimpleNamespace(rootpath=tmp_path, invocation_params=SimpleNamespace(dir=tmp_path))
    item = SimpleNamespace(name="test_it[a/b]", nodeid="a.py::test_it[a/b]", config=config)
    return lambda: bench.report(item)


@pytest.mark.parametrize("is_pure", [False, True])
def test_a_call_is_listed_with_what_each_instruction_changed(new, report, is_pure):
    m = new()
    call = m.routine("add_one") if is_pure else lambda **given: m.call("add_one", **given)
    call(af=0x7F00, ix=0)
    given, took, *steps, registers = report().splitlines()
    assert given.startswith("add_one was called with af=7F00 ")
    assert took == f"and ran for {5 + 14 + 10 + 11} cycles; last instructions:"
    assert [step.split()[1:] for step in steps] == [
        ["add_one", "inc", "a", "af=8094"],
        ["add_one+1", "ld", "(0C000h),a"],
        ["add_one+4", "ld", "ixl,a", "ixl=80"],
        ["add_one+6", "ret"],
    ]
    assert registers.endswith("flags: parity half sign")


def test_a_long_call_shows_its_last_sixteen_instructions(new, report, monkeypatch):
    monkeypatch.setattr(postmortem, "STEPPED", 1000)
    m = new()
    m.call("slow")
    _, took, *steps, registers = report().splitlines()
    assert f"ran for {11 + 8000 * 30 - 5 + 11:,} cycles" in took
    assert len(steps) == 16 and steps[-1].endswith("ret") and "bc=0000" in registers


def test_a_call_is_shown_with_the_memory_and_stand_ins_that_it_had(new, report):
    m, asked = new(), []
    m.replace("helper", lambda a: asked.append(a))
    m.call("fetch", memory={0xC000: 0x41})
    assert re.search(r"(?s)a=41.*\(replaced by Python\)", report())
    assert asked == [0x42]


def test_a_run_shows_where_it_ended_and_saves_no_replay_without_keys(new, report, tmp_path):
    m = new()
    m.run_frames(20)
    assert "in frame 20, last instructions:" in report()
    assert re.search(r"(?s)jr idle.*halt.*\nat idle ", report())
    assert not list(tmp_path.iterdir())


def test_only_the_last_three_machines_are_shown_and_each_has_its_replay(new, report, tmp_path):
    machines = [new() for _ in range(4)]
    for frames, m in enumerate(machines, 1):
        m.hold("a")
        m.run_frames(frames)
    assert re.findall(r"in frame (\d)", report()) == ["4", "3", "2"]
    replays = {path.stem: Replay.read(path).length for path in tmp_path.glob("*/*.replay")}
    first = min(replays)
    assert re.fullmatch("test_it-a-b-[0-9a-f]{4}", first)
    assert replays == {first: 5, f"{first}-2": 4, f"{first}-3": 3}


def test_a_snapshot_brings_its_keys_to_another_machine(bench, new, report, tmp_path):
    one, other = new(), new()
    one.tap("x")
    bench.start_over()
    other.restore(one.snapshot())
    other.run_frames(1)
    assert "another way" not in report()
    [path] = tmp_path.glob("*/*.replay")
    assert [Replay.read(path).keys_at(frame) for frame in (2, 3)] == [{"x"}, set()]


def test_a_replay_that_cannot_repeat_the_test_says_so(new, report):
    m = new()
    m.tap("x")
    m.memory[0xD000] = 1
    m.run_frames(1)
    assert "may go another way" in report()


def test_nothing_of_an_earlier_test_is_shown(bench, new, report):
    m = new()
    routine = m.routine("add_one")
    routine(a=1)
    m.call("add_one")
    bench.end_test()
    assert report() == ""


def test_tests_whose_names_differ_only_in_signs_get_different_files():
    items = [SimpleNamespace(name=f"t[{sign}]", nodeid=f"a.py::t[{sign}]") for sign in "+*"]
    assert len({file_name(item) for item in items}) == 2


def test_every_exported_name_has_a_docstring_and_is_in_the_manual(request):
    manual = (request.config.rootpath / "docs" / "testing.md").read_text("utf-8")
    for name in dir(msxbench.testing):
        assert getattr(msxbench.testing, name).__doc__ and re.search(rf"\b{name}\(", manual), name
    assert not hasattr(msxbench.testing, "Bench")


def test_a_file_name_has_eighty_letters_and_a_checksum():
    # The check value of CRC-32 is CBF43926.
    assert file_name(SimpleNamespace(name="x" * 99, nodeid="123456789")) == "x" * 80 + "-3926"


@pytest.mark.parametrize(("options", "is_on"), [({}, True), ({"contracts": False}, False)])
def test_contracts_are_on_unless_a_mark_says_otherwise(options, is_on):
    bench, m = Bench(), machine(IDLE)
    m.contracts = None
    assert not bench.is_for(None)
    bench.adopt(m, options)
    assert m.contracts is is_on and bench.is_for(None)
    bench.end_test()
    assert not bench.is_for(None)


def test_a_finding_fails_the_test_that_made_it_and_no_later_one():
    bench, m = Bench(), machine(lines("ld (start),a | ei | idle: | halt | jr idle"))
    bench.adopt(m, {"checks": True})
    with pytest.raises(pytest.fail.Exception, match="rom-write") as failure, bench.running(None):
        m.run_frames(20)
    assert not failure.value.pytrace
    assert is_hidden(failure, "_assert_clean") and is_hidden(failure, "running")
    bench.end_test()
    with bench.running(None):
        m.run_frames(1)


def test_changed_registers_are_shown_with_all_their_digits():
    m = machine(IDLE)
    journal = Journal(m, id)
    m.call("small", bc=0, hl=0xFFFF)
    steps = list(postmortem.of_machine(journal))[2:4]
    assert [step.split()[-1] for step in steps] == ["b=01", "hl=0002"]


def test_only_the_end_of_a_run_is_stepped(monkeypatch):
    m = machine(IDLE)
    journal, starts, steps = Journal(m, id), [], postmortem.Rerun.steps

    def noted(rerun, until, **options):
        starts.append(rerun.system.board.vdp.frame)
        return steps(rerun, until, **options)

    monkeypatch.setattr(postmortem.Rerun, "steps", noted)
    m.run_frames(20)
    listing = "\n".join(postmortem.of_machine(journal))
    assert starts == [17]  # two frames of 50 Hz are 2.4 of 60 Hz
    assert f"in frame {m.frame}," in listing


def test_the_stepped_end_of_a_run_has_the_keys_of_its_last_frame():
    m = machine(lines("di | ld a,8 | out (0aah),a | again: | xor a | in a,(0a9h) | jr again"))
    journal = Journal(m, id)
    m.play(Replay({19: "space"}, 30))
    m.run_frames(20)
    reads = [line for line in postmortem.of_machine(journal) if "in a,(0a9h)" in line]
    assert reads and all(line.endswith("a=FE") for line in reads)  # space is bit 0 of row 8


def test_a_test_is_ours_if_its_fixtures_or_its_module_use_our_names(bench):
    def is_for(given, named):
        item = type("Test", (pytest.Function,), {"module": SimpleNamespace(name=named)})
        item = item.__new__(item)
        item.funcargs = {"given": given}
        return bench.is_for(item)

    assert not is_for([1], sys)
    assert is_for([Replay()], sys)
    assert all(is_for(1, ours) for ours in (Machine, file_name, postmortem))


def test_keys_that_cannot_be_saved_do_not_hide_the_report(new, report, tmp_path):
    (tmp_path / "msxbench-failures").write_text("a file")
    m = new()
    m.tap("x")
    assert report().splitlines()[-1].startswith("The keys could not be saved: ")


def test_the_replay_of_a_machine_with_a_drive_starts_with_what_was_on_its_disk(bench, report):
    first = with_disk({"A.COM": b"\x18\xfe"})
    first.disk["SCORE"] = b"1"
    m = Machine(first.setup, sram=first.sram)
    bench.adopt(m, {})
    m.tap("x")
    assert report().endswith(".replay")


def test_with_no_source_the_instructions_are_disassembled(bench, report):
    m = Machine(b"AB\x10\x40".ljust(16, b"\0") + b"\xaf\xc9")
    bench.adopt(m, {"contracts": False})
    m.call(0x4010, af=0x0100)
    called, _, *steps, _ = report().splitlines()
    assert called.startswith("4010h was called with af=0100 ")
    assert steps == ["  4010h    xor a  af=0044", "  4011h    ret"]


@pytest.mark.parametrize(
    ("length", "shown"), [(47, "ret ;" + "x" * 42), (48, "ret ;" + "x" * 39 + "...")]
)
def test_a_long_line_is_cut(bench, report, length, shown):
    m = machine(" ret ;".ljust(length + 1, "x"))
    bench.adopt(m, {})
    m.call("start")
    assert report().splitlines()[2] == f"  test.asm:3  start  {shown}"


def test_a_call_is_shown_with_the_banks_and_all_the_ram_that_it_had(bench, report):
    body = "ret | bank 5,8000h | far: | ld a,(0FFFEh) | ld hl,(0DFFFh) | ld (0FFFDh),hl | ret"
    m = machine(lines(body), "ascii8", model="msx2")
    bench.adopt(m, {})
    m.system.start()
    m.call("far", memory={0xFFFE: 7, 0xDFFF: [1, 2]}, af=0, hl=0)
    assert [step.split()[-1] for step in report().splitlines()[2:4]] == ["a=07", "hl=0201"]


def test_an_interrupt_is_named_among_the_steps(new, report):
    m = new()
    m.run_frames(20)
    m.advance(cycle=m.cycles + 30)
    assert "(interrupt)" in report()


def test_the_replay_names_its_machine_and_is_tried_with_its_sram(bench, report, tmp_path):
    body = "ld a,16 | ld (6800h),a | ld a,(6000h) | ld (0C000h),a | jr $"
    m = machine(lines(body), "ascii8-sram", sram=bytes(8192))
    bench.adopt(m, {})
    m.tap("x")
    assert m.memory[0xC000] == 0
    assert report().endswith(".replay") and report().endswith(".replay")
    [path] = tmp_path.glob("*/*.replay")
    assert Replay.read(path).sha1 == m.identity["sha1"]


def test_the_last_run_is_repeated_from_where_it_began(bench, report):
    m = machine(lines("di | again: | xor a | ld a,(0C000h) | jr again"))
    bench.adopt(m, {})
    m.run_frames(5)
    m.memory[0xC000] = 0x42
    m.run_frames(1)
    assert " a=42\n" in report()


def test_only_the_end_of_a_long_call_is_stepped(new, report, monkeypatch):
    m, stepped, steps = new(), [], postmortem.Rerun.steps

    def noted(rerun, until, interrupts):
        stepped.append(until - rerun.system.board.cpu.time)
        return steps(rerun, until, interrupts)

    monkeypatch.setattr(postmortem.Rerun, "steps", noted)
    monkeypatch.setattr(postmortem, "STEPPED", 1000)
    m.call("slow")
    report()
    assert 1000 - 23 < stepped[0] <= 1000
