"""Whatever can take long counts as steps, so that the limit on them stops any source in time.

A statement is 1 step, entering a block or a segment 3, and reading a line 4 and a quarter of its
length. Each row has a source with an amount N, two such amounts, and how many steps lie between.
"""

import sys

import pytest

from msxbench.assembler import limits
from msxbench.assembler.dialects import dialect_named
from msxbench.assembler.dialects.sjasmplus import defines
from msxbench.assembler.passes.assembly import Settings
from msxbench.assembler.passes.settling import run_passes
from msxbench.assembler.source.reading import Sources
from tests.assembler import tables

MAP = '§m: <map tilewidth="8" tileheight="8"><tileset firstgid="1"/>{}</map>'
LAYER = '<layer width="N" height="1"><data>«<tile/>»N</data></layer>'
WORK = [
    ("sjasmplus", "« org 0¦»N", 0, 1, 1 + 3),
    ("sjasmplus", '« include "part.asm"¦»N', 0, 1, 1 + 4 + 3 + 1),
    ("sjasmplus", " macro m¦ endm¦« m¦»N", 0, 1, 1 + 4 + 3),
    ("sjasmplus", " .N nop", 0, 9, 9 + 9),
    ("sjasmplus", "n=0¦ while n<N¦n=n+1¦ endw", 0, 1, 4 + 3 + 1),
    ("sjasmplus", " defarray t «1»N", 4, 404, 100),
    ("sjasmplus", ' define x y¦ define y 1¦ db x,"«a»N"', 0, 800, 100 + 200),
    ("sjasmplus", " if 0¦ else«¦»N¦ endif", 0, 320, 320 + 20),
    ("sjasmplus", " struct s¦«x db¦»N ends¦v s", 0, 1, 1 + 4 + 4 + 1 + 1),
    ("sjasmplus", " device noslot64k¦« org 0¦»N db {b 0}", 0, 1, 4 + 1),
    ("sjasmplus", "« org 0¦»N outend", 0, 40, 160 + 10),
    ("sjasm", "« ascmap 1,2¦»N", 0, 1, 1 + 64),
    ("sjasm", ' define k "«a»N"¦ db k', 0, 800, 100 + 200),
    ("sjasm", ' define k(x) "«a»N"¦ db k(1)', 0, 800, 100 + 200),
    ("sjasm", " macro m *¦ rotate 1¦ endmacro¦ m «1,»N 1", 0, 9, 9),
    ("sjasm", "« code¦ nop¦»N", 0, 32, 32 * (2 + 3) + 32 * 32 // 16),
    ("sjasm", " code ?¦ nop¦ code¦x: db «x,»N 0", 0, 1, 1),
    ("z88dk", "#define k x¦db k«,k»N¦x:", 0, 20, 20 + 10),
    ("z88dk", "#define k x«+0»N¦db k¦x:", 0, 200, 100 + 100),
    ("zma", "«scope s¦»N", 0, 4, 4 + 0 + 1 + 2 + 3),
    ("asmsx", "m: macro @v¦db @v,@v¦endm¦m «0»N", 2, 42, 80 + 20),
    ("asmsx", "db random(N)", 128, 1, 128 - 1),
    ("pasmo", "« local x¦»N proc", 0, 1, 1 + 1),
    ("glass", " db «x»N", 1, 10, 9),
    ("tniasm", " if 0«¦»N¦ endif", 0, 320, 320 + 20),
    ("msxbench", ' incmap "m"' + MAP.format(LAYER), 1024, 1664, 640 // 4 + 640 * 7 // 64),
    (
        "msxbench",
        ' incobjects "m",x,y' + MAP.format("<objectgroup>«<object/>»N</objectgroup>"),
        0,
        64,
        2 * 64 + 9,
    ),
]


def test_work_is_counted_by_its_size(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables.write_files(tmp_path, tables.FILES)

    def steps(dialect, source, amount):
        return tables.build(dialect, source.replace("N", str(amount))).assembly.steps

    for dialect, source, small, large, expected in WORK:
        assert steps(dialect, source, large) - steps(dialect, source, small) == expected, source


def first_error(source):
    return next((each.message for each in tables.build("sjasmplus", source).diagnostics), "")


def test_a_pass_may_take_exactly_its_limit_of_steps_and_each_message_costs_four(monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_PASS", 3 + 3 + 4 + 3)  # a file, a warning, a segment
    assert "does not fit" in first_error(" db 256¦ org 0")
    found = tables.build("sjasmplus", " db 256¦ org 0¦").diagnostics
    assert found[-1].message.startswith("the source expands to more than 13 steps of work")


def test_passes_stop_when_their_steps_together_pass_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_BUILD", 2 * (3 + 3))
    assert first_error(" ds 1-x¦x:").startswith("this value has not settled after 3 passes")


def test_instructions_count_towards_the_limit_of_bytes(monkeypatch):
    monkeypatch.setattr(limits, "EMITTED_BYTES", 2)
    assert first_error(" nop¦ nop¦ dup 1¦ edup") == ""
    assert first_error(" nop¦ dw 0¦ dup 1¦ edup") == "the program grows to more than 2 bytes"


@pytest.mark.parametrize(
    ("head", "errors", "gives_up"),
    [("", 2, False), ("", 3, True), (" ds k¦k equ 0¦", 5, False), (" ds k¦k equ 0¦", 6, True)],
)
def test_a_pass_gives_up_after_many_errors_but_later_if_it_guesses(
    tmp_path, monkeypatch, head, errors, gives_up
):
    monkeypatch.setattr(limits, "ERRORS_WHILE_GUESSING", 3)
    path, text = tmp_path / "a", (head + " ld q,q¦" * errors).replace("¦", "\n")
    asm = run_passes(Settings(path, patience=2), dialect_named("pasmo"), Sources({path: text}))
    assert (asm.reports[-1].message == "there are too many errors to go on") == gives_up


def test_a_long_chain_of_constants_is_an_error_and_no_traceback():
    chain = "".join(f"k{n} equ k{n + 1}+1¦" for n in range(sys.getrecursionlimit()))
    assert first_error(f"{chain}k{sys.getrecursionlimit()} equ 0") == (
        "this value depends on too long a chain of others"
    )


def test_a_line_may_grow_to_exactly_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "LINE", 17)
    assert first_error(" define x 1234567¦ dd x,12345") == ""
    assert first_error(" define x 1234567¦ dd x,123456").startswith("this line grows to more")


def test_a_line_that_no_define_touches_is_looked_at_once(monkeypatch):
    seen, substitute = [], defines.substitute
    monkeypatch.setattr(defines, "substitute", lambda *at: seen.append(at[1]) or substitute(*at))
    tables.build("sjasmplus", " define x 1¦ nop¦ nop¦ nop")
    assert seen == [" nop"]
