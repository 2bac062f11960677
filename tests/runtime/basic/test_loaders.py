"""Expected values are from the MSX-BASIC reference and the Technical Handbook's work area."""

import struct

import pytest

from msxbench import Machine, MsxbenchError, Unsupported

# inc (C100h), and ld (C102h),sp
COUNT = bytes.fromhex("2100c134 ed7302c1 c9")


def bload(start, body, entry=0):
    return struct.pack("<BHHH", 0xFE, start, start + len(body) - 1, entry) + body


@pytest.fixture
def run(tmp_path):
    def run(text, frames=20, files=(), **options):
        for name, data in dict(files).items():
            (tmp_path / name).write_bytes(data)
        (tmp_path / "go.bas").write_text(text)
        m = Machine(tmp_path / "go.bas", **{"model": "msx1", **options})
        m.run_frames(frames)
        return m

    return run


def rows(m):
    return [m.vram[at : at + 32].decode().strip() for at in range(0x1800, 0x1B00, 32)]


def test_expressions(run):
    expected = {
        "2+3*4;-2^2;2^-1": "14 -4  .5",
        "7\\2;-7MOD3;1+6\\2*3": "3 -1  2",
        "NOT1=2;1<2AND6;5XOR1OR2": "-1  6  6",
        "&HFFFF;&B101;&O17;1IMP2;1EQV2": "-1  5  15 -2 -4",
        'MID$("LOADER",2,3)+RIGHT$("AB",1)': "OADB",
        'HEX$(-2);VAL("&H"+"1F");LEN(STR$(5))': "FFFE 31  2",
        'INT(-1.5);FIX(-1.5);SGN(-3);ASC("A")': "-2 -1 -1  65",
        '"A"<"B";INSTR("ABC","C");STRING$(2,42)': "-1  3 **",
        '"A";TAB(4);"B";SPC(1);"C"': "A   B C",
        ".1+.2=.3;PEEK(&H2D);BASE(5)": "-1  0  6144",
    }
    m = run("\n".join(f"{n} PRINT {text}" for n, text in enumerate(expected)))
    assert rows(m)[: len(expected)] == list(expected.values())


def test_variables_loops_and_jumps(run):
    m = run(
        """
        10 DEFINT I-J:I=2.9:NUMBER=5:PRINT I;NU;I#
        20 FORK=3TO1STEP-1:FORJ=1TO0:A(K)=K*2:NEXTJ,K:PRINT A(1);A(3);K
        30 RESTORE 91:READ A$,B:PRINT A$;B
        40 IF 0 THEN PRINT "NO" ELSE IF 1 THEN PRINT "YES":GOSUB 80 ELSE PRINT "NO"
        50 ON 2 GOTO 60,70
        60 CIRCLE(1,1),1
        70 CLEAR:PRINT B:END:PRINT "NO"
        80 PRINT "SUB":RETURN
        90 DATA 1
        91 DATA "A,B", -&H10
        """,
        frames=15,
    )
    assert rows(m)[:7] == ["2  5  0", "2  6  0", "A,B-16", "YES", "SUB", "0", ""]


def test_a_program_that_returns_goes_on_with_the_loader(run):
    text = '10 POKE&HC100,0:BLOAD"a.bin",R:DEFUSR3=&HC000:X=USR3(0):BLOAD"A:A.BIN",R,-&H1000'
    m = run(text, files={"a.bin": bload(0xC000, COUNT)})
    assert m.memory[0xC100] == 3
    assert m.memory[0xB000 : 0xB000 + len(COUNT)] == COUNT
    assert m.memory.word(0xC102) == 0xDB91


def test_usr_takes_and_gives_a_number(run):
    # call FRCINT, add hl,hl, jp MAKINT
    m = run(
        '10 FOR I=0 TO 6:READ A$:POKE &HC000+I,VAL("&H"+A$):NEXT:DEF USR=49152!:?1+USR(-21)\n'
        "20 DATA CD,8A,2F,29,C3,99,2F"
    )
    assert rows(m)[0] == "-41"


def test_pages_palette_and_copy(run):
    text = """
        10 COLOR 15,0:SCREEN 5:SET PAGE 1,2:CLS:BLOAD"P",S:COLOR=(3,1,2,4):COLOR=(3,,7):VDP(10)=2
        20 COPY(1,0)-(2,0) TO (4,1):COPY"C" TO (0,0),2,TPSET:SET ADJUST(1,-2)
    """
    files = {"p": bload(0, b"\x12\x34"), "c": b"\3\0\1\0\x90\x80"}
    m = run(text, 50, files, model="msx2")
    assert m.vram[0x10000:0x10002] == b"\x92\x84"
    assert m.vram[0x10082] == 0x23
    assert m.vram[0x17686:0x17688] == b"\x14\x07"
    assert [m.board.vdp.registers[number] for number in (2, 9, 18)] == [0x3F, 2, 0x2F]


@pytest.mark.parametrize(
    "wait", ["A$=INPUT$(1)", 'IF INKEY$="" THEN 10', "IF STRIG(0)<>-1 GOTO 10"]
)
def test_waiting_for_a_key(run, wait):
    m = run(f"10 {wait}\n20 POKE &HC000,7", 10)
    before = m.snapshot()
    for _ in range(2):
        m.restore(before)
        assert m.memory[0xC000] != 7
        m.tap("space")
        m.run_frames(3)
        assert m.memory[0xC000] == 7


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("circle(1,1),5", "CIRCLE"),
        ('PLAY"C"', "PLAY"),
        ("PUT SPRITE 0", "PUT SPRITE"),
        ("_MUSIC", "CALL MUSIC"),
        ("A=POINT(1,1)", "POINT"),
        ("ON INTERVAL=5 GOSUB 10", "ON INTERVAL"),
    ],
)
def test_any_other_statement_is_named_with_its_line(run, statement, name):
    with pytest.raises(Unsupported, match=f"go.bas:2: error: in line 20: {name} needs BASIC"):
        run(f"10 CLS\n20 CLS:{statement}")


def test_a_file_with_no_lines_is_refused(run):
    with pytest.raises(MsxbenchError, match="has no line of BASIC"):
        run("\n")


def test_a_loader_can_ask_for_an_msx2_plus(run):
    m = run("10 SCREEN 12", model=None)
    assert (m.model, m.board.vdp.registers[25]) == ("msx2+", 0x08)
    assert run("10 SCREEN 8", 0, model=None).model == "msx2"
