"""Coverage as a table, and as lcov's manual has it."""

from msxbench.analysis.coverage.measuring import FileCoverage
from msxbench.analysis.coverage.report import lcov, percent, table

FILE = FileCoverage(
    {1: True, 2: False, 3: False, 4: False, 5: True, 7: False, 8: True},
    {(1, 0, True): False, (1, 0, False): True, (2, 0, True): False, (5, 1, False): False},
)
FILES = {"z.asm": FileCoverage({1: True, 2: True}), "a.asm": FILE}


def test_the_table_rounds_down():
    assert list(table(FILES)) == [
        "file   lines        branches       never ran; went only one way",
        "a.asm    3/7   42%       1/4  25%  2-4, 7; 1 never, 5 always",
        "z.asm    2/2  100%       0/0",
        "total    5/9   55%       1/4  25%",
    ]
    assert (percent(FILES.values()), percent([])) == (500 / 9, 0)


def test_lcov():
    records = (
        "TN: SF:a.asm BRDA:1,0,1,1 BRDA:1,0,0,0 BRDA:2,0,0,- BRDA:5,1,1,0 BRF:4 BRH:1 "
        "DA:1,1 DA:2,0 DA:3,0 DA:4,0 DA:5,1 DA:7,0 DA:8,1 LF:7 LH:3 end_of_record "
        "TN: SF:z.asm BRF:0 BRH:0 DA:1,1 DA:2,1 LF:2 LH:2 end_of_record "
    )
    assert lcov(FILES) == records.replace(" ", "\n")
