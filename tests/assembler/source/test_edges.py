"""Edges of finding files, of loops and of the BLOAD header."""

from msxbench.assembler.output.build import build_of
from msxbench.assembler.output.listing import listing
from msxbench.assembler.source.reading import Sources
from tests.assembler.building import errors_of, hex_of, last_pass


def test_a_name_in_another_case_is_found_through_a_parent_folder(tmp_path):
    (tmp_path / "src").mkdir()
    for name in "src/main.asm", "Art.bin":
        (tmp_path / name).touch()
    assert Sources().find("..\\ART.BIN", tmp_path / "src") == (tmp_path / "Art.bin").resolve()


def test_a_while_may_run_as_many_rounds_as_its_guard_says():
    source = "n=0¦ while n<{},3¦ db n¦n=n+1¦ endw"
    assert hex_of(source.format(3)) == "00 01 02"
    assert errors_of(source.format(4))[0].message == "this 'while' has not ended after 3 rounds"


def test_the_bload_header_is_listed_just_below_the_code(tmp_path):
    rows = list(listing(build_of(last_pass(tmp_path, " bload 9000h,9000h¦ ret¦"))))
    assert [row.split()[-3:] for row in rows[-1:]] == [["C9", "11", "ret"]]
    assert rows[2].split()[:3] == ["1", "8FF9", "FE"]
