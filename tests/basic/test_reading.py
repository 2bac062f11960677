"""The tokens are those of the MSX2 Technical Handbook's table of intermediate codes."""

import pytest

from msxbench import MsxbenchError
from msxbench.basic.finding import (
    choose_loader,
    disk_name,
    files_loaded,
    files_named,
    needs_msx2_plus,
)
from msxbench.basic.listing import LARGEST_FILE, is_basic, read_lines
from msxbench.basic.statements import translate
from msxbench.basic.words import Words
from tests.folders import check, refusal


def in_tokens(*lines):
    body = b"".join(b"\x10\x80" + bytes([10 * n, 0]) + x + b"\0" for n, x in enumerate(lines, 1))
    return b"\xff" + body + b"\0\0"


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        (b"\x92 \x1c\x2c\x01,\x0c\x00\x84", "CLEAR 300,&H8400"),
        (b'\xcf"\x92\xff.BIN",R', 'BLOAD"\x92\xff.BIN",R'),
        (b"\xc5\x13,\x11,\x1a:\xcc\xeb", "SCREEN2,0,9:KEYOFF"),
        (b"\x97\xdd\xef\x1d\x45\x56\x73\x60", "DEFUSR=56736!"),
        (b"A\xef\x1f\x3f\x25\0\0\0\0\0\0\xf1\x0b\x09\x00\xfc\x0f\xc8", "A=0.025#+&O11\\200"),
        (b"\x8b\xff\x97(\x11)\xda\x0e\x00\x01:\xa1\x81", "IFPEEK(0)THEN256ELSEEND"),
        (b"\x9f:\x8f\xe6 \x92\x0c", "CLS' \x92\x0c"),
        (b'\x84 \x92,":":\x9f', 'DATA \x92,":":CLS'),
        (b"\xff\x81\xff\xb0\xd2\xd8", "LEFT$MKD$SETLOCATE"),
    ],
)
def test_tokens_are_spelt_as_list_shows_them(tokens, text):
    first, second = read_lines(in_tokens(tokens, b"\x81"), "a.bas")
    assert (first.number, first.text, second.number, second.span.line) == (10, text, 20, 2)


@pytest.mark.parametrize(
    "data",
    [
        b"10 CLS\n20 END",
        b"\xef\xbb\xbf10 CLS\r\n\r\n20\tEND\r\n\x1a junk",
        b"20END\r10 BEEP\r  10 CLS\r\0\0",
    ],
)
def test_text_is_read_however_it_was_saved(data):
    assert is_basic(data)
    assert [line[:2] for line in read_lines(data, "a.bas")] == [(10, "CLS"), (20, "END")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"10 CLS\nBEEP", "a.bas:2: error: a line of BASIC starts with its number"),
        (b"65529 CLS\n65530 CLS", "a.bas:2: .* from 0 to 65529"),
        (in_tokens(b"\x9f")[:-3], "a.bas is damaged or cut short in BASIC line 10"),
        (b" " * (LARGEST_FILE + 1), "larger than 262,144 bytes"),
    ],
    ids=range(4),
)
def test_a_bad_file_is_named(data, message):
    with pytest.raises(MsxbenchError, match=message):
        read_lines(data, "a.bas")


def test_keywords_need_no_spaces():
    words = [word.text for word in Words("fork=a1tob:?x$=>1e3 rem :cls")]
    assert words == ["FOR", "K", "=", "A1", "TO", "B", ":", "PRINT", "X$", ">=", "1E3", ""]


def test_any_token_gives_code_or_a_message():
    for token in range(1, 256):
        try:
            code = translate(in_tokens(bytes([token, 0xFF, token]) + b" " * 8), "a.bas")
        except MsxbenchError as error:
            assert "damaged" in str(error), token
        else:
            assert list(code.starts) == [10], token


def test_the_start_of_a_file_tells_whether_it_is_basic():
    table = {b"\xff\0\x80abc": True, b"\xff\0\x80ab": False, b"\xff\0\x7f\xffbc": False}
    check(is_basic, table | {b"\xff\xff\xffabc": False, b"10 20": False, b"CLS": False})


def test_a_line_has_its_place_in_the_file():
    (line,) = read_lines(b"\n10 A\x07".ljust(LARGEST_FILE, b"\n"), "a.bas")
    assert line == (10, "A\x07", ("a.bas", 2, "10 A ", 0, 0, None))
    assert refusal(read_lines, b"x" * 99, "a.bas").endswith("\n" + "x" * 80)
    (line,) = read_lines(b"\xff\0\x80\x2c\x01\x81\0\x1a", "a.bas")
    assert (line.number, line.span.line, line.span.text) == (300, 1, "300 END")
    assert read_lines(b"\xff\0\0junk", "a.bas") == []


def test_screens_10_to_12_need_an_msx2_plus():
    table = {b"1 SCREEN 12": True, b'1 SCREEN 8:COLOR 10:SCREEN"10":?"SCREEN"11': False}
    check(needs_msx2_plus, table | {b"1 SCREEN 10\nx": False, b"x SCREEN 10": False})


def test_names_are_cut_as_the_drive_cuts_them():
    names = ["a:game.bin", "longfilename", "verylongname.binary", "game    .bin"]
    assert list(map(disk_name, names)) == ["GAME.BIN", "LONGFILE.NAM", "VERYLONG.BIN", "GAME.BIN"]
    check(disk_name, {"123456789": "12345678.9", "12345678": "12345678", "a+b.c.d": "A_B.D"})


def test_a_loader_names_its_files_and_those_of_the_loaders_that_it_runs():
    files = {"A.BAS": b'10 PRINT"X":RUN"b"\'BLOAD"NO"', "B.BAS": b'1 BLOAD"g.bin",R:RUN"A.BAS"'}
    assert files_named(files["A.BAS"]) == ["B"]
    for more, first in ({"B": b"1"}, "B"), ({"B.BAS": b""}, "B"):
        assert files_loaded("A.BAS", lambda name, x=more: (files | x).get(name, b"")) == [first]
    assert files_loaded("A.BAS", lambda name: files.get(name, b"")) == ["B.BAS", "G.BIN"]


def test_the_one_obvious_loader_is_chosen():
    files = {"GO.BAS": b'1 RUN"L.LDR"', "L.LDR": b'1 BLOAD"G",R', "G": b"\xfe", "X.BAS": b"1 CLS"}
    assert choose_loader(files) == "GO.BAS"
    assert choose_loader({"GO.BAS": b'1 RUN"GO.BAS":BLOAD"G"', "G": b""}) == "GO.BAS"
    assert choose_loader(files | {"TWO.BAS": b'1 BLOAD"G"'}) is None
    assert choose_loader(files | {"autoexec.bas": b"1 CLS"}) == "autoexec.bas"
