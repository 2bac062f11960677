"""What is made beside the bytes."""

import pytest

from msxbench.assembler.output.build import build_of
from msxbench.assembler.output.disassembly import Stretch, disassemble
from msxbench.assembler.output.listing import listing
from msxbench.assembler.output.usage import usage
from tests.assembler.building import last_pass


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Some sources read their own file."""
    folder = tmp_path_factory.mktemp("tables")

    def run(source, dialect="msxbench"):
        (folder / "main.asm").touch()
        return last_pass(folder, source + "¦", dialect)

    return run


@pytest.mark.parametrize(
    ("dialect", "source", "size"),
    [
        ("sdas", " nop¦ .ds 0xFFFF", 1),
        ("sdas", " .ds 0x10000", 0),
        ("msxbench", " org 0FFFFh¦ nop", 1),
        ("msxbench", " nop¦ align 10000h", 0x10000),
        ("msxbench", " cartridge 0¦ ds 8000h-16¦ ram¦ ds 3380h¦ endram", 0x8000),
        ("msxbench", ' cartridge 0,"ascii8-sram"¦ bank 127¦ nop', 0x100000),
        ("sjasmplus", " defdevice d,10000h,1024¦ defdevice e,100h,1¦ size 2¦ dw 0", 2),
        ("sjasm", " defpage 255,0,2¦ page 255¦ dw 0", 2),
    ],
)
def test_the_largest_value_that_is_allowed_assembles(run, dialect, source, size):
    build = build_of(run(source, dialect))
    assert (build.diagnostics, len(build.program.data)) == ([], size)


def test_the_listing_has_addresses_bytes_and_the_t_states_of_an_msx(run):
    source = " org 8000h¦ macro two¦ djnz $¦ endm¦x: ld ix,1234h¦ nop : ret z¦ two¦ db 1,2,3,4,5"
    lines = "".join(listing(build_of(run(source + "¦ ds 40")))).splitlines()
    assert lines[4:] == [
        "     5     8000  DD 21 34 12     16  x: ld ix,1234h",
        "     6     8004  00               5   nop : ret z",
        "     6     8005  C8            12/6",
        "     7                                two",
        "     3+    8006  10 FE         14/9   djnz $",
        "     8     8008  01 02 03 04          db 1,2,3,4,5",
        "           800C  05",
        "     9     800D  00 00 00 00          ds 40",
        "                 (40 bytes)",
    ]


@pytest.mark.parametrize(
    ("dialect", "source", "expected"),
    [
        (
            "msxbench",
            ' cartridge 0,"ascii8"¦ nop¦ bank 2¦ dw 0¦ ram¦ ds 5¦ endram',
            [("bank 0", 0x2000, 17), ("bank 2", 0x2000, 2), ("RAM", 0x3380, 5)],
        ),
        ("pasmo", ' org 4000h¦ db "AB"¦ dw 4004h¦ ret¦ ds 256', [("ROM", 0x8000, 5)]),
        (
            "sjasm",
            " defpage 0,0,8¦ defpage 1,*,4¦ page 1¦ dw 0¦ code @ 11¦ nop",
            [("page 0", 8, 0), ("page 1", 4, 3)],
        ),
        ("sdas -b_CODE=0x4000", " nop¦ .area B¦ .ds 3", [("_CODE", 1, 1), ("B", 0x7FFF, 3)]),
    ],
)
def test_usage_counts_the_bytes_of_each_region(run, dialect, source, expected):
    regions = usage(build_of(run(source, dialect)))
    assert [(region.name, region.size, used) for region, used in regions] == expected


def test_a_later_bank_is_disassembled_by_its_own_source_lines(run):
    program = build_of(run(" org 4000h¦ db 1,2¦ org 8000h¦ db 3¦x: jr x")).program
    lines = disassemble(program, [Stretch(0, 2, 0x4000), Stretch(2, 3, 0x8000)])
    statements = [line.partition(";")[0].strip() for line in lines]
    assert statements[-6:] == ["", "org $8000", "db $03", "x:", "jr x", ""]
