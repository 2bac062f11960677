"""Accesses at the two edges of the picture, and what a sieve keeps from one to the next."""

from unittest.mock import Mock

from msxbench.analysis.checks.chips.sieves import NumberSieve
from msxbench.analysis.checks.chips.vram_timing import VramTiming
from tests.analysis.checks.chips.test_sieves import Port, Timing
from tests.analysis.checks.running import checker_of, machine_for, part


def test_the_number_after_16_is_suspect():
    port = Port(NumberSieve)
    for number in 16, 3, 4:
        port.write(number)
    assert port.suspects == [(16,), (3,)]


def test_an_access_just_before_the_picture_does_not_keep_the_vdp_busy():
    assert Timing().writes(-1, 5) == []


def test_a_block_that_ends_just_inside_the_picture_is_too_fast():
    port = Timing()
    port.sieve.block(port.board.vdp.beam.end - 45, 20, 3)
    assert port.suspects == [(20, 29, True, 2)]


def test_the_last_access_is_forgotten_with_the_findings():
    checker = checker_of([VramTiming], machine_for(""))
    part(checker, VramTiming)._sieve = sieve = Mock()
    checker.clear()
    sieve.forget.assert_called_once_with()
