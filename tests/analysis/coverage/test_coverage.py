"""Coverage agrees with a record of every instruction, and is reported as lcov has it."""

import pytest

from msxbench import Machine, RunError, assemble
from msxbench.analysis.autoplay import autoplay
from msxbench.analysis.coverage.measuring import Coverage, FileCoverage, _Spot
from msxbench.analysis.executed import Recording
from tests.sources import build, cartridge, lines

SOURCE = """\
        {start}
        macro clamp most
        cp most
        jr c,.fine
        ld a,most
.fine:
        endm
idle:   ei
        jr idle         ; no cover
sign:   or a
        ret z
        ld a,1
        ret
small:  clamp 10
        ret
unused: clamp 20
        ret
table:  db 1,2,3
"""


def covered(source=SOURCE, start="cartridge idle"):
    coverage, machine = Coverage(), Machine(build(source.format(start=start)))
    coverage.watch(machine)
    [file] = coverage.files.values()
    return coverage, machine, file


@pytest.mark.parametrize("start", ["cartridge idle", "org 9000h", "bload idle, 9000h"])
def test_lines_and_branches_of_calls_routines_and_macros(start):
    _, machine, file = covered(start=start)
    machine.call("sign", a=0)
    machine.routine("small").sweep(a=[3, 30])
    assert {line for line, ran in file.lines.items() if ran} == {3, 4, 5, 10, 11, 14, 15}
    assert {line for line, ran in file.lines.items() if not ran} == {8, 12, 13, 16, 17}
    assert {way for way, ran in file.ways.items() if not ran} == {(11, 0, False)}


def test_machines_and_processes_add_up():
    coverage, machine, file = covered()
    machine.call("sign", a=0)
    other, machine, _ = covered()
    machine.call("sign", a=5)
    coverage.merge(other.as_data())
    assert file.ways[11, 0, True] and file.ways[11, 0, False] and file.lines[12]


def test_a_replaced_routine_has_not_run():
    _, machine, file = covered()
    machine.replace("sign", lambda: None)
    machine.call("sign")
    assert not file.lines[10]


def test_banks_at_one_address_are_told_apart():
    banks = "\n bank 4,8000h\none: ret\n bank 5,8000h\ntwo: ret"
    _, machine, file = covered(f' cartridge idle,"ascii8"\nidle: halt ; no cover{banks}')
    machine.call("two")
    assert file.lines == {4: False, 6: True}


def test_a_rom_without_source_has_its_labels_counted(tmp_path):
    program = covered()[1].program
    (tmp_path / "a.rom").write_bytes(program.data)
    symbols = [f"{name}: equ {program.symbols[name]:05X}h\n" for name in ("sign", "small")]
    (tmp_path / "a.sym").write_text("".join(symbols))
    coverage, machine = Coverage(), Machine(tmp_path / "a.rom")
    coverage.watch(machine)
    machine.routine("small")(a=1)
    assert coverage.labels == {"a.rom": {"sign": False, "small": True}}
    coverage.watch(other := Machine(machine.program))
    other.call("sign", a=0)
    assert coverage.labels == {"a.rom": {"sign": True, "small": True}}


def test_branches_are_numbered_on_their_line_and_each_way_is_noted():
    text = (
        " cartridge go\ngo: rept 2\n djnz $+3\n nop\n endr\n call z,to\n jr c,$+2\n ldir\nto: ret"
    )
    _, machine, file = covered(text)
    machine.call("go", bc=0x0201, hl=0, de=0xC000, f=0x41)
    went = {way for way, ran in file.ways.items() if ran}
    assert went == {(3, 0, True), (3, 1, False), (6, 0, True), (7, 0, True)}
    assert set(file.ways) == went | {(line, number, not way) for line, number, way in went}


def test_a_labelled_instruction_after_a_branch_does_not_tell_its_way():
    _, machine, file = covered(" cartridge go\ngo: ret z\nafter: ret")
    machine.call("after")
    assert (file.lines, any(file.ways.values())) == ({2: False, 3: True}, False)


def test_each_instruction_of_a_statement_counts_and_branches_are_an_option():
    coverage, machine = (
        Coverage(False),
        Machine(build(" cartridge go\ngo: push hl,de\n ret z\n rst 0")),
    )
    coverage.watch(machine)
    machine.board.cpu["sp"] = 0xE000
    machine.run_until(machine.program.symbols["go"] + 1)
    assert list(coverage.files.values()) == [FileCoverage({2: True, 3: False, 4: False}, {})]


def test_code_that_is_copied_to_ram_counts_only_while_it_is_there():
    one, two = (f"\n phase 0C000h\n {code}\n ret\n dephase" for code in ("inc a", "dec a"))
    _, machine, file = covered(f" cartridge go\ngo: jr go ; no cover{one}{two}")
    machine.call(0xC000, memory={0xC000: b"\x3d\xc9"})
    assert (file.lines[4], file.lines[8]) == (False, True)
    machine.call(0xC000, memory={0xC000: b"\x3c"})
    assert file.lines[4]


def test_what_has_been_learnt_is_watched_no_more(monkeypatch):
    coverage, machine, _ = covered()
    machine.call("sign", a=5)
    other = Machine(machine.program)
    coverage.watch(other)
    looks = []
    for one in machine, other:
        monkeypatch.setattr(one.places, "is_loaded", lambda placed: looks.append(placed.span.line))
        one.call("sign", a=5)
    assert looks == [11, 11]


def test_labels_add_up_too():
    coverage = Coverage()
    for labels in {"a": True, "b": False, "c": False}, {"a": False, "b": True, "c": False}:
        coverage.merge({"files": {}, "labels": {"game.rom": labels}})
    assert coverage.labels == {"game.rom": {"a": True, "b": True, "c": False}}


def test_a_game_has_the_coverage_that_its_trace_shows():
    program, frames = assemble("breakout"), 60
    coverage, watched, traced = Coverage(), Machine(program), Machine(program)
    coverage.watch(watched)
    for machine in watched, traced:
        machine.play(autoplay(machine, frames))
    watched.run_frames(frames)
    ran = set()
    with Recording(traced.board) as recording:
        for _ in range(frames // 10):
            traced.run_frames(10)
            steps = recording.take()
            ran |= set(
                zip(
                    steps.site.tolist(),
                    steps["f"].tolist(),
                    (steps["b"] != 1).tolist(),
                    strict=True,
                )
            )
    lines, ways = set(), set()
    for site, f, loops in ran:
        where, instruction = recording.sites[site]
        condition = instruction.form.condition
        taken = f & condition[0] == condition[1] if condition else loops
        if where.chip == "cartridge":
            span = traced.places.span_at(where)
            lines.add((span.path, span.line))
            if instruction.form.conditional and instruction.form.flow != "repeat":
                ways.add((span.path, span.line, taken))
    files = coverage.files.items()
    has_own_code = {(placed.span.path, placed.span.line) for placed in program.placed}
    assert lines == has_own_code & {(p, n) for p, f in files for n in f.lines if f.lines[n]}
    assert ways == {(p, n, way) for p, f in files for (n, _, way), ran in f.ways.items() if ran}
    assert watched.snapshot().state == traced.snapshot().state


def test_a_branch_that_is_always_taken_is_looked_at_once(monkeypatch):
    looks, is_taken = [], _Spot.is_taken
    monkeypatch.setattr(_Spot, "is_taken", lambda *given: looks.append(1) or is_taken(*given))
    m = Machine(cartridge(lines("ld b,50 | again: | djnz again | di | ret")))
    coverage = Coverage()
    coverage.watch(m)
    m.call("start")
    [file] = coverage.files.values()
    assert list(file.ways.values()) == [True, True] and len(looks) == 1


def test_a_statement_of_several_instructions_may_be_entered_in_the_middle():
    _, machine, file = covered(" cartridge go\ngo: ret\n push ix,hl,de\n jr $")
    with pytest.raises(RunError):
        machine.call(machine.program.symbols["go"] + 4, max_cycles=100)
    assert file.lines == {2: False, 3: True, 4: True}


def test_the_bios_at_the_address_of_a_label_does_not_count(tmp_path):
    (tmp_path / "a.rom").write_bytes(covered()[1].program.data)
    (tmp_path / "a.sym").write_text("low: equ 00038h\nidle: equ 04010h\n")
    coverage, machine = Coverage(), Machine(tmp_path / "a.rom", model="msx1")
    coverage.watch(machine)
    machine.run_frames(5)
    assert [name for name, ran in coverage.labels["a.rom"].items() if ran] == ["idle"]
