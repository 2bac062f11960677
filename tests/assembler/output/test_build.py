"""What a build gives beside its bytes, and how many messages it shows."""

import gc
import sys

import pytest

from msxbench.assembler import limits
from msxbench.assembler.output.build import build_of, room_to_work
from msxbench.assembler.output.diagnostics import diagnostics_of
from tests.assembler.building import last_pass


@pytest.mark.parametrize("was_collecting", [True, False])
def test_a_build_has_deep_recursion_and_no_collector_only_while_it_runs(was_collecting):
    is_enabled, depth = gc.isenabled(), sys.getrecursionlimit()
    gc.enable() if was_collecting else gc.disable()
    sys.setrecursionlimit(1500)
    try:
        with room_to_work():
            assert (gc.isenabled(), sys.getrecursionlimit()) == (False, 5000)
        assert (gc.isenabled(), sys.getrecursionlimit()) == (was_collecting, 1500)
    finally:
        sys.setrecursionlimit(depth)
        gc.enable() if is_enabled else gc.disable()


def test_a_program_has_its_lines_files_and_only_the_warnings(tmp_path):
    built = build_of(last_pass(tmp_path, "x: db 256¦ db 1/0", "sjasmplus"))
    program, path = built.program, tmp_path / "main.asm"
    assert (built.has_failed, program.data, program.name) == (True, b"", "main")
    assert [warning.name for warning in program.warnings] == ["truncated"]
    assert (program.files, program.sources) == ([path], {str(path): ["x: db 256", " db 1/0"]})
    assert program.placed[0].span[:5] == (str(path), 1, "x: db 256", 0, 0)


def test_only_so_many_errors_are_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ERRORS", 2)
    found = diagnostics_of(last_pass(tmp_path, " dw a1¦ dw a2¦ dw a3¦ dw a4¦ dw a5"))
    assert [each.span and each.span.line for each in found] == [1, 2, None]
    assert (found[-1].severity, found[-1].message) == ("note", "3 more errors are not shown")


@pytest.mark.parametrize(("length", "shown"), [(500, 500), (501, 0)])
def test_a_line_too_long_to_read_is_left_out_of_its_message(tmp_path, length, shown):
    (error,) = diagnostics_of(last_pass(tmp_path, " db 1/0 ;".ljust(length, "x")))
    assert len(error.span.text) == shown
