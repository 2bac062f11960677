"""What needs no second reading, because every dialect that reads it gives the same bytes."""

import random
from pathlib import Path

from msxbench.assembler.dialects import dialect_named
from msxbench.project.guessing.common_ground import is_common_ground, outline
from msxbench.project.guessing.differences import output_of
from msxbench.project.guessing.marks import UNMARKED
from tests.project.guessing.guessed import check_rows, last_pass


def verdict(source, **settings):
    asm = last_pass(source, **settings)
    assert not asm.reports.errors, source
    return "plain" if is_common_ground(asm) else "doubtful"


def test_an_outline_has_each_kind_of_line_once():
    lines = outline("\tLD A,12 ; one\n ld a,34 ;two\nÉ9:").split("\n")
    assert sorted(lines) == [" ld a,00 ", "\\xc00:"]


def test_instructions_data_and_constants():
    check_rows(
        """
x: ld  a, (ix + 9) ; note¦\tDB 0FFh,'a',"b c",$1f,0x1F,101b,9 - 1 => plain
k equ -1¦j: equ 70000¦ org 256¦x:¦.y: dw k*2+1,.y¦ ds 4,1 => plain
 ds k¦k equ 2 => plain
 nop ;\x1aend => doubtful
 ld a,12q => doubtful
 ld hl,de => doubtful
 db -1+2 => doubtful
 db -1-2 => doubtful
 db "a"-1 => doubtful
 db 1<<2+1 => doubtful
 db "a\\n" => doubtful
 db 1.0 => doubtful
x:¦.y: dw x.y => doubtful
nul: dw nul => doubtful
 nop¦ org 8 => doubtful
 org 1¦ org 2 => doubtful
x:¦ org 8¦ nop => doubtful
x:¦y:¦ nop => plain
 org 8¦ nop => plain
""".replace("\x1a", "\N{SUBSTITUTE}"),
        verdict,
    )


def test_a_warning_is_a_doubt():
    assert verdict(" db 256", severities={"truncated": "warning"}) == "doubtful"


def test_a_define_must_be_a_small_number_since_only_some_put_in_its_text():
    verdicts = [verdict(" dw k*2", defines={"k": value}) for value in ("", "9999", "10000", "1+2")]
    assert verdicts == ["plain", "plain", "doubtful", "doubtful"]


def test_conditions_and_more_operators_are_plain_between_words():
    check_rows(
        """
k equ 65535¦j equ 0¦ dw k/2,k & 0fffh,k>>8,1 << 9 => plain
k equ 65536¦ dw k/2 => doubtful
k equ -1¦ dw k/2 => doubtful
 dw 70000/2 => doubtful
 dw 1>>32 => doubtful
 dw 1+4/2 => doubtful
 dw 4/2+1 => doubtful
k equ 1¦ if k¦ nop¦ else¦ ret¦ endif¦ if k >= 2¦ endif => plain
k equ 1¦ if k+1¦ endif => doubtful
 if k¦ nop¦ endif¦k equ 1 => doubtful
nul equ 1¦ if nul¦ endif => doubtful
 if 0¦ other¦ endif => doubtful
 rept 2¦ nop¦ endr¦ dup 2¦ nop¦ edup => plain
""",
        verdict,
    )


def test_macros():
    check_rows(
        """
Put2: macro v, q¦ ld v,q¦ endm¦x: Put2 a,(ix+1)¦ Put2 hl,x+1¦ Put2 b,4/2 => plain
 macro say text¦ db text¦ endm¦ say "hi there" => plain
 macro m¦ nop¦ endm¦ m => plain
m: macro v¦ endm¦ m 1+2*3/4 => doubtful
m: macro v,q¦ ld v,q¦ endm¦ m hl,de => doubtful
m: macro v¦ db v/2¦ endm¦ m 8 => plain
m: macro v¦ db v+1¦ endm¦ m -1 => doubtful
nop: macro¦ endm¦ nop => doubtful
Warning: macro¦ endm¦ Warning => doubtful
m: macro B¦ nop¦ endm¦ m 1 => doubtful
m: macro k¦ nop¦ endm¦k: m 1 => doubtful
n: macro n¦ nop¦ endm¦ n 1 => doubtful
k_1:¦m: macro v¦ dw k_v¦ endm¦ m 1 => doubtful
k_1:¦m: macro v¦ dw v_1¦ endm¦ m k => doubtful
k_1:¦m: macro v,q¦ dw q¦ endm¦ m 1,k_v => doubtful
m: macro ah¦ db 0ah¦ endm¦ m 1 => doubtful
k_v:¦k_vq:¦mv_:¦m: macro v¦ dw k_vq,mv_¦ endm¦ m 1¦ dw k_v => plain
k_1:¦m: macro v¦ dw v¦ endm¦n: macro v¦ dw k_v¦ endm¦ m 1¦ n 1 => doubtful
m: macro¦.x: jr .x¦ endm¦ m¦ m¦.y: => plain
m: macro¦.x: jr .x¦ endm¦ m¦.x: => doubtful
m: macro¦.x: jr .x¦ endm¦ m¦.x:¦y:¦.x: => plain
m: macro v¦.x: jr v¦ endm¦n: macro¦.x: m .x¦ endm¦ n => doubtful
m: macro v¦.x: jr v¦ endm¦.y: m .y => plain
""",
        verdict,
    )


def test_an_argument_may_be_split_where_the_check_of_that_is_off():
    source = "m: macro v¦ db v*2¦ endm¦ m 1+1"
    assert verdict(source, severities={"macro-argument": "off"}) == "doubtful"


def test_an_included_file_must_be_plain_and_the_only_one_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"a/one": " nop", "a/two": " nop", "b/two": " ret", "a/odd": " exa"}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    check_rows(
        """
 include "one"¦x: INCBIN "odd" => plain
 include "odd" => doubtful
 include "two" => doubtful
 incbin "two" => doubtful
 incbin "two"¦ incbin "../b/two" => doubtful
""",
        lambda source: verdict(source, main=tmp_path / "a/main", run_folders=[tmp_path / "b"]),
    )


def agreeing_dialects(source):
    ours = last_pass(source, patience=0)
    if ours.reports.errors or not is_common_ground(ours):
        return []
    readings = [last_pass(source, name, patience=0) for name in UNMARKED[1:]]
    readers = [theirs for theirs in readings if not theirs.reports.errors]
    for theirs in readers:
        assert output_of(theirs) == output_of(ours), (theirs.dialect.name, source)
    return readers


WORDS = "ld ld ld add sbc sub cp push pop inc jp jr in out ex bit rl rst im db dw ds org end"
OPERANDS = (
    "a a b hl hl de sp ix (hl) (de) (c) (ix+1) (ix-1+2) nz x k (x) (k)+1 $ 1 8 010 10b 0Ah $1F #10"
    ' -1 -1+2 -1-2 k*2-1 k/-2 k/2 k>>1 1<<2+1 2^3 k>1 \'a\' "ab" "\\x41" "a"+1'
)


def test_all_dialects_agree_on_plain_statements_in_and_out_of_macros():
    pick, readings = random.Random(11), 0
    for _ in range(600):
        word, *operands = pick.choice(WORDS.split()), *pick.choices(OPERANDS.split(), k=2)
        first = pick.choice(["", f"{operands[0]},"])
        statement = f" {word} {first}{operands[1]}"
        macro = f"m: macro v¦ {word} {first}v¦ endm¦ m {operands[1]}"
        readings += len(agreeing_dialects(f"k: equ 5¦x: nop¦{pick.choice([statement, macro])}"))
    assert readings > 50


def test_no_dialect_has_a_directive_that_hides_a_plain_macro():
    words = {word for name in UNMARKED for word in dialect_named(name).directives if word.isalpha()}
    others = words - dialect_named("msxbench").directives.keys()
    assert sum(len(agreeing_dialects(f"{w}: macro¦ db 1¦ endm¦ {w}¦ nop")) for w in others) > 50
