"""Coverage agrees with a record of every instruction, and is reported as lcov has it."""

import pytest

from msxbench import Machine, assemble
from msxbench.analysis.autoplay import autoplay
from msxbench.analysis.coverage import report as coverage_report
from msxbench.analysis.coverage.measuring import Coverage, _Spot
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
    assert file.ways[11, 0, True] and file.ways[11, 0, False]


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


def test_the_reports():
    coverage, machine, _ = covered()
    machine.call("sign", a=0)
    *_, row, total = coverage_report.table(coverage.files)
    assert row.endswith("2/12  16%       1/4  25%  3-8, 12-17; 11 always")
    assert total.split() == ["total", "2/12", "16%", "1/4", "25%"]
    records = coverage_report.lcov(coverage.files).split("\n")
    assert {"DA:10,1", "DA:12,0", "LF:12", "LH:2", "BRF:4", "BRH:1"} < set(records)
    assert {"BRDA:4,0,0,-", "BRDA:11,0,0,1", "BRDA:11,0,1,0", "end_of_record"} < set(records)


def test_a_game_has_the_coverage_that_its_trace_shows():
    program, frames = assemble("breakout"), 100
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
