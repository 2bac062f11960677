from pathlib import Path

import pytest
from hypothesis import strategies as st

from msxbench import Machine, assemble
from msxbench.errors import UsageError
from msxbench.testing import assert_same

FORMER = Path(__file__).with_name("former_sincos.asm")
HEADER = "; in:       a   a number\n; out:      hl  the result\n; clobbers: af, bc, de\n"


@pytest.fixture
def build(tmp_path):
    def build(body, variables="speed: ds 1\nscore: ds 2\nlink: ds 2", padding=0):
        path = tmp_path / "main.asm"
        path.write_text(
            f" cartridge start\n ram\n{variables}\n endram\nstart: jr start\n ds {padding}\n"
            f"table: db 1,2,3,4\n{HEADER}work:\n {body.replace('|', chr(10) + ' ')}\n ret\n"
        )
        return Machine(assemble(path), model="msx1", contracts=False)

    return build


def failure(old, new, *arguments, **inputs):
    with pytest.raises(AssertionError) as caught:
        assert_same(old, new, *arguments, **inputs)
    return [line.strip() for line in str(caught.value).splitlines()]


def test_sincos_is_as_it_was(build):
    machine = build(f'ret|include "lib/trig.asm"|include "{FORMER.as_posix()}"')
    assert_same(machine.routine("former_sincos"), machine.routine("sincos"), hl=range(512))


def test_the_header_gives_inputs_and_outputs(build):
    old = build("ld l,a|ld h,0|add hl,hl").routine("work")
    assert_same(old, build("add a,a|ld l,a|ld h,0|rl h|ld b,9").routine("work"))
    new = build("add a,a|ld l,a|ld h,0").routine("work")
    assert failure(old, new) == ["work and work differ for a=128", "hl: old 256, new 0"]
    assert_same(old, new, outputs=["l"])


def test_hypothesis_shrinks_where_inputs_are_many(build):
    old, new = build("add hl,de").routine("work"), build("add hl,de|res 7,h").routine("work")
    lines = failure(old, new, hl=range(65536), de=st.just(0))
    assert lines[0] == "work and work differ for hl=32768, de=0"


def test_variables_and_pointers_go_by_name(build):
    body = "ld hl,(score)|inc hl|ld (score),hl|ld hl,table+2|ld (link),hl|ld hl,speed"
    old = build(body).routine("work")
    moved = "own: ds 300\nlink: ds 2\nscore: ds 2\nspeed: ds 1"
    new = build(f"ld (own),a|push bc|pop bc|{body}", moved, 7).routine("work")
    assert_same(old, new, a=1, memory={"score": range(300)})
    wrong = build(body.replace("inc hl", "inc l"), moved, 7).routine("work")
    assert failure(old, wrong, a=1, memory={"score": range(300)}) == [
        "work and work differ for a=1, score=255",
        "score+1: old 1, new 0",
    ]
    assert_same(old, wrong, a=1, memory={"score": range(300)}, ignore=["score"])
    astray = build(body.replace("table+2", "table+3"), moved, 7).routine("work")
    assert failure(old, astray, a=1)[1].startswith("link: ")


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("ld (0E000h),a", "ld (0E001h),a", "memory E000h: old 5, new "),
        ("out (0A0h),a|out (0A1h),a", "nop", "PSG register 5: old [5], new nothing"),
        ("out (10h),a", "inc a|out (10h),a", "port 10h: old [5], new [6]"),
        ("out (98h),a", "inc a|out (98h),a", "VRAM "),
        ("nop", "halt", "only the new one fails"),
    ],
)
def test_other_effects_count(build, old, new, line):
    old, new = build(old).routine("work"), build(new).routine("work")
    assert failure(old, new, a=5, outputs=[])[1].startswith(line)
    assert_same(old, old, a=5)


def test_nothing_to_compare_is_refused(build):
    machine = build("nop")
    work = machine.routine("work")
    with pytest.raises(UsageError, match="has no values"):
        assert_same(work, work, a=[])
    with pytest.raises(UsageError, match="has no header"):
        assert_same(machine.routine("start"), machine.routine("start"))


@pytest.mark.slow
@pytest.mark.needs("sdcc")
def test_c_functions(tmp_path):
    (tmp_path / "main.c").write_text(
        "int total;\n"
        "int half(signed char n) { return n / 2; }\n"
        "int shifted(signed char v) { return v >> 1; }\n"
        "void add(char *p, int n) { total += n; p[0] = n; }\n"
        "void add2(char *p, int n) { p[0] = n; total = n + total; }\n"
        "void add3(char *p, int n) { p[1] = n; total += n; }\n"
        "void main(void) { for (;;); }\n"
    )
    routine = Machine(tmp_path / "main.c").routine
    assert failure(routine("half"), routine("shifted")) == [
        "half and shifted differ for n=-1",
        "value: old 0, new -1",
    ]
    assert_same(routine("half"), routine("shifted"), range(128))
    assert_same(routine("add"), routine("add2"), bytes(2), range(300), memory={"total": range(3)})
    assert failure(routine("add"), routine("add3"), bytes(2), range(9))[1].startswith("p: ")
