"""A source is run again in its assembler's way only if that could give other bytes."""

import pytest

from msxbench.assembler.dialects.tniasm import Tniasm
from msxbench.assembler.passes.assembly import Settings
from msxbench.assembler.passes.fixed_passes import may_be_unsettled
from msxbench.assembler.passes.settling import run_passes
from msxbench.assembler.problems import Problem
from msxbench.assembler.source.reading import Sources
from msxbench.assembler.syntax.statements import Block, Frame
from tests.assembler.building import last_pass


@pytest.mark.parametrize(
    ("dialect", "source", "passes", "expected"),
    [
        ("pasmo", " dw x¦x:", 1, False),
        ("pasmo", "k equ x¦ dw k¦x:", 1, False),
        ("pasmo", " dw x¦x:", 2, True),
        ("pasmo", " ds k¦k equ 0", 1, True),
        ("pasmo", " dw k¦k equ x¦x:", 1, True),
        ("pasmo", " dw x¦x: dw k¦k equ 1", 1, False),
        ("tniasm", " ds k¦k: equ 0", 1, False),
        ("tniasm", "k: equ x¦ ds j¦x:¦j: equ 0", 1, False),
        ("tniasm", "k: equ x¦ ds j¦x:¦j: equ 1", 2, True),
        ("tniasm", " dw x¦x:", 2, False),
        ("tniasm", " dw x¦x:", 3, True),
        ("msxbench", " dw k¦k equ x¦x:", 9, False),
    ],
)
def test_the_quick_test_spares_plain_sources(tmp_path, dialect, source, passes, expected):
    assert may_be_unsettled(last_pass(tmp_path, source, dialect), passes) == expected


def test_a_new_dialect_has_arguments_put_in_and_may_fail_when_it_links(tmp_path):
    class New(Tniasm):
        def assemble(self, asm):
            body = asm.body(asm.settings.source)
            asm.run(Frame(Block(body, 0, 1, {"v": "7"})))

        def link(self, asm):
            raise Problem("it does not link")

    path = tmp_path / "a"
    asm = run_passes(Settings(path), New(), Sources({path: ' db v,"v",1'}))
    assert (asm.emitter.stream, asm.reports[0].message) == (b"\7v\1", "it does not link")
