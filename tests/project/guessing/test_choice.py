"""No guess decides bytes: the dialects that could be meant must agree."""

from pathlib import Path

from msxbench import BuildError
from msxbench.project.guessing import trials
from msxbench.project.guessing.choice import choose
from tests.project.guessing.guessed import check_rows, given, shown

FITS = "the source fits several assemblers, and"
NAME_IT = "; name its dialect with --dialect"
ADVICE = ' ‖ add --dialect NAME to the command, or dialect = "NAME" to msxbench.toml'


def outcome(source, named=None, **settings):
    """The dialect, its number of errors, the reason for it, and the others that read the source."""
    try:
        reading, reason, others = choose(*given(source, **settings), named)
    except BuildError as error:
        text = shown(error).replace(f"{FITS} ", "").replace("would give other bytes than", "≠")
        return text.replace(NAME_IT, "", 1).removesuffix(ADVICE)
    parts = [reading.dialect, reading.option, reading.errors and f"{reading.errors} errors"]
    parts += [reason.replace("main.asm:", ""), others and f"or {' '.join(others)}"]
    return ", ".join(filter(None, parts))


def test_the_error_shows_what_each_dialect_gives():
    try:
        choose(*given(" nop¦ db -1+2"), None)
    except BuildError as error:
        message = shown(error)
    ours = "msxbench, sjasmplus, sjasm, tniasm, glass"
    assert message == (
        f"2:0+0 {FITS} {ours} would give other bytes than pasmo{NAME_IT}"
        f" ‖ {ours}: 01 at offset 1h; size 2 ‖ pasmo: FD at offset 1h; size 2{ADVICE}"
    )


def test_dialects_that_differ_are_named_at_the_first_line_that_shows_it():
    check_rows(
        """
 .db #72 => 1:0+0 sdas ≠ sjasmplus, sjasm ‖ sdas: 48 at offset 0h; size 1 \
‖ sjasmplus, sjasm: 72 at offset 0h; size 1
 output a¦ sub a,b¦ nop => 2:0+0 sjasmplus ≠ sjasm ‖ sjasmplus: 97 90 at offset 0h; size 3 \
‖ sjasm: 90 at offset 0h; size 2
x: proc¦ dw y¦ org 16¦¦y: db 1,2,3,4,5,6,7,8,9¦ endp => 3:0+0 glass ≠ pasmo \
‖ glass: 01 02 03 04 05 06 07 08 ... at offset 2h; size 11 \
‖ pasmo: 01 02 03 04 05 06 07 08 ... at offset 10h; size 25
x: proc¦ org 1¦ nop¦ db -1+2,2,3,4,5,6,7,8¦ endp => 4:0+0 glass ≠ pasmo \
‖ glass: 01 02 03 04 05 06 07 08 at offset 1h; size 9 \
‖ pasmo: FD 02 03 04 05 06 07 08 at offset 1h; size 9
org 0¦ db 1<<2+1 => 2:0+0 pasmo, tniasm ≠ z88dk ‖ pasmo, tniasm: 05 at offset 0h; size 1 \
‖ z88dk: 08 at offset 0h; size 1
""",
        outcome,
    )


def test_those_that_are_left_when_the_likeliest_fails_must_agree_too():
    assert " sjasmplus ≠ sjasm ‖" in outcome(" .db #10¦ sub a,b¦ assert 1")


def test_variables_are_no_part_of_the_output():
    source = " output a¦ struct s¦x db¦ ends¦ db 1¦ ds 0¦ sub a,b"
    assert outcome(source).startswith("7:0+0 sjasmplus ≠ sjasm ‖ sjasmplus: 97 90 at offset 1h")


def test_three_parties_are_all_named():
    assert "≠ tniasm or pasmo ‖" in outcome(" db 1+1 and 1,-1+2")


def test_where_no_doubt_is_left_a_dialect_is_chosen():
    check_rows(
        """
 org 4000h¦ nop¦ org 4001h¦ db 1 => msxbench
 db (1<<2)+1 => msxbench
 db round(0.6),-1+2 => msxbench
 device none¦ db 1<<2+1 => sjasmplus, 'device' at 1
 device none¦ db gone => sjasmplus, 1 errors, 'device' at 1
x: proc¦ jr x¦ endp => glass, 'proc' at 1
x: proc¦ db 1 eq 1¦ endp => pasmo, 'proc' at 1
x: proc¦ db gone¦ endp => glass, 1 errors, 'proc' at 1
org 0¦ db 1 => pasmo, 'org' in column 0 at 1
 x: db 1,¦ 2 => glass, 'x:' is indented at 1
org 0¦ db 1<<2+1 mod 1 => pasmo, 'org' in column 0 at 1
org 0¦Go: jr GO => pasmo, --nocase, 'org' in column 0 at 1
""",
        outcome,
    )


def test_a_slip_is_not_built_because_another_assembler_would_take_it():
    check_rows(
        """
 retz => msxbench, 1 errors, or pasmo
 db gone => msxbench, 1 errors
 include "gone"¦ retz => msxbench, 1 errors
basic¦ retz => msxbench, 1 errors, or pasmo
""",
        outcome,
    )


def test_of_readings_that_all_fail_the_one_with_the_real_faults_is_shown():
    check_rows(
        """
org 0¦ld a,1¦  one: call gone => pasmo, 1 errors, 'org' in column 0 at 1
 if 0¦org 0¦ endif¦ db gone => msxbench, 1 errors
org 0¦ defm "a"¦ db 2**2 => z88dk, 'org' in column 0 at 1
org 0¦ add hl,1 => pasmo, 1 errors, 'org' in column 0 at 1, or z88dk
org 0¦ add hl,1¦ add hl,2 => pasmo, 2 errors, 'org' in column 0 at 1, or z88dk
org 0¦ add hl,1¦ add hl,2¦ add hl,3¦ db gone \
=> z88dk, 1 errors, 3 lines have instructions that z88dk adds to the Z80's
org 0¦ add hl,1¦ add hl,2¦ ld 1,2 => pasmo, 3 errors, 'org' in column 0 at 1
""",
        outcome,
    )


def test_weak_marks_count_when_no_usual_dialect_reads_the_source():
    check_rows(
        """
 defq 1 => z88dk, 'defq' at 1
 defq gone => z88dk, 1 errors, 'defq' at 1
 ld a,[hl]¦ space 2 => zma, all memory is in [ ], as at 1
 ld a,[hl]¦ db gone => msxbench, 1 errors
 device none¦ defq 1 => sjasmplus, 1 errors, 'device' at 1
""",
        outcome,
    )


def test_a_named_dialect_is_given_only_the_option_that_mends_the_source():
    check_rows(
        """
Go: jr Go => pasmo
Go: jr GO => pasmo, --nocase
Go: jr gone => pasmo, 1 errors
""",
        lambda source: outcome(source, "pasmo"),
    )


def test_no_pass_is_made_that_cannot_tell_anything(monkeypatch):
    def dialects_tried(source, named=None):
        tried.clear()
        outcome(source, named)
        return " ".join(tried)

    def run_passes(settings, dialect, sources):
        tried.append("".join([dialect.name, *dialect.options]))
        return usual(settings, dialect, sources)

    tried, usual = [], trials.run_passes
    monkeypatch.setattr(trials, "run_passes", run_passes)
    assert dialects_tried("m: macro v¦ db v¦ endm¦ m 1") == "msxbench"
    assert dialects_tried(" db sqrt(4)") == "msxbench"
    assert dialects_tried(' include "gone"') == "msxbench"
    assert dialects_tried(" nop", "pasmo") == "pasmo"
    assert dialects_tried(" db gone", "pasmo --nocase") == "pasmo--nocase"
    assert dialects_tried("x: proc¦ db ?¦ ld 1,2¦ endp") == "glass pasmo"
    assert dialects_tried("x: proc¦ gone 1¦ endp") == "glass pasmo pasmo--nocase"


def test_a_file_in_another_language_is_named_in_place_of_its_errors():
    for source in "10 CLS", "10 CLS¦x::":
        assert outcome(source).startswith("1:0+0 this is a BASIC program")
    assert outcome(" nop", main=Path("main.bas")) == "msxbench"
