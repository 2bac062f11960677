"""The listing. T-states are Zilog's, and one more for each M1 cycle."""

from msxbench.assembler.output.build import build_of
from msxbench.assembler.output.listing import listing
from tests.assembler.building import last_pass


def rows(folder, source):
    return "".join(listing(build_of(last_pass(folder, source)))).splitlines()


def test_it_has_addresses_bytes_and_the_t_states_of_an_msx(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.asm").write_text("y:\n halt")
    source = " org 8000h¦ macro two¦ djnz $ ; c¦ endm¦x: ld ix,1234h¦ nop : ret z¦ two"
    assert rows(tmp_path, source + '¦ db 1,2,3,4,5¦ ds 40¦ include "x.asm"¦ ld hl,(ix+1)¦') == [
        "   line address  bytes            T  source",
        "; main.asm",
        "     1                                org 8000h",
        "     2                                macro two",
        "     5     8000  DD 21 34 12     16  x: ld ix,1234h",
        "     6     8004  00               5   nop : ret z",
        "     6     8005  C8            12/6",
        "     7                                two",
        "     3+    8006  10 FE         14/9   djnz $",
        "     8     8008  01 02 03 04          db 1,2,3,4,5",
        "           800C  05",
        "     9     800D  00 00 00 00          ds 40",
        "                 (40 bytes)",
        '    10                                include "x.asm"',
        "; x.asm",
        "     1     8035                      y:",
        "     2     8035  76               5   halt",
        "; main.asm",
        "    11     8036  DD 6E 01 DD     42   ld hl,(ix+1)",
        "           803A  66 02",
    ]


def test_a_line_is_shown_as_its_defines_have_left_it(tmp_path):
    assert rows(tmp_path, " define k 5¦¦ db k ; c¦ ds 4")[3:] == [
        "     2",
        "     3     0000  05                   db 5",
        "     4     0001  00 00 00 00          ds 4",
    ]


def test_long_data_is_cut_after_eight_rows(tmp_path):
    assert rows(tmp_path, f' db "{"a" * 32}"')[-1] == "           001C  61 61 61 61"
    assert rows(tmp_path, f' db "{"a" * 33}"')[-2:] == [
        "           001C  61 61 61 61",
        "                 (33 bytes)",
    ]


def test_only_a_megarom_has_banks_and_variables_have_no_bytes(tmp_path):
    source = ' cartridge 0,"{}"¦ db 1,2,3,4,5¦ ram¦ ds 2¦ endram'
    assert rows(tmp_path, source.format("ascii8"))[-5:-1] == [
        "     2  00:4010  01 02 03 04          db 1,2,3,4,5",
        "        00:4014  05",
        "     3                                ram",
        "     4     C000                       ds 2",
    ]
    assert rows(tmp_path, source.format("plain"))[-4] == "           4014  05"


def test_the_bload_header_is_listed_just_below_the_code(tmp_path):
    assert rows(tmp_path, " bload 9000h,9000h¦ ret")[2:] == [
        "     1     8FF9  FE 00 90 00          bload 9000h,9000h",
        "           8FFD  90 00 90",
        "     2     9000  C9              11   ret",
    ]
