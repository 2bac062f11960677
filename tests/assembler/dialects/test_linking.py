"""sdas programs of several modules. Expected bytes come from sdasz80 and sdldz80."""

import pytest

from msxbench import BuildError, assemble

MODULES = {
    "main.asm": """; 表
        .globl  draw, last
        .area   _HEADER
        .db     #0xFE
        .dw     start, last, start
        .area   _CODE
start:: call    draw
""",
    "draw.asm": """
        .area   _CODE
draw::  ld      a, (speed)
        .area   _DATA
speed:
last::  .db     #72
""",
}
HEADER, CODE = "fe 00 80 06 80 00 80", "cd 03 80 3a 06 80 48"
BASES = "-b _HEADER=0x7FF9\n-b _CODE=0x8000\n-b _DATA=0x8006\n"


@pytest.fixture
def link(tmp_path):
    def link(text, name="game.lk"):
        for file, content in {**MODULES, name: text}.items():
            (tmp_path / file).write_text(content, "shift_jis", newline="\r\n")
        return assemble(tmp_path / name)

    return link


@pytest.mark.parametrize(
    "text",
    [
        f"-i game\n{BASES}main.rel\ndraw.rel\n-e\n",
        f"; 表\n-mjx\n-i\n{BASES}game.ihx\nmain\ndraw\n-e\nnothing.rel\n",
        f"-i\n{BASES}main\nmain.rel\ndraw.rel\n",
        f"-i\n{BASES}main.o\ndraw.o\n-e\n",  # older linkers link the first name too
        f"-i\n{BASES}main\ndraw\n-e\n",
        "-I game\n-B _header = 0x8000 - 7\n-b_CODE=32768\n-b _DATA=0x8006\nmain\ndraw\n-E\n",
    ],
)
def test_link_files_as_they_are_written(link, text):
    assert link(text).data.hex(" ") == f"{HEADER} {CODE}"


def test_an_area_at_address_0_follows_the_one_before_it(link):
    program = link("-i game\n-b _CODE=0x8000\n-b _DATA=0\ndraw.rel\n")
    assert program.data.hex(" ") == "3a 03 80 48"


@pytest.mark.parametrize(
    ("one", "two", "expected"), [("", "", "00 01"), (".org 5", ".org 7", "05 00 00 08")]
)
def test_modules_push_each_other_on_in_an_absolute_area(link, tmp_path, one, two, expected):
    for name, org in ("one", one), ("two", two):
        (tmp_path / f"{name}.s").write_text(f" .area H (ABS)\n {org}\nx: .db x\n")
    assert link("-i game\none.rel\ntwo.rel\n").data.hex(" ") == expected


def test_an_address_for_an_area_that_no_module_has_is_a_warning(link):
    (warning,) = link("-i game\n-b _COED=0x8000\ndraw.rel\n").warnings
    assert (warning.name, warning.span.line) == ("ignored", 2)


MAKEFILE = """
SOURCES = main.asm \\
          draw.asm  # in the order of linking
OBJECTS = $(SOURCES:.asm=.rel)
DISK ?= 1
ifneq ($(DISK), 0)
FLAGS = --code-loc 0x8000 --data-loc 0x8006
else
FLAGS = --code-loc 0x4010
endif
FLAGS += -Wl-b_HEADER=0x7FF9

game.ihx: $(OBJECTS)
\t{command}
"""


@pytest.mark.parametrize(
    "command",
    [
        "sdcc -mz80 --no-std-crt0 $(FLAGS) -o $@ $(foreach name,$(OBJECTS),build/$(name))",
        "@sdldz80 -i -b _HEADER=0x7FF9 -b _CODE=0x8000 -b _DATA=0x8006 $@ $^",
    ],
)
def test_a_makefile_stands_in_for_a_link_file(link, command):
    assert link(MAKEFILE.format(command=command), "Makefile").data.hex(" ") == f"{HEADER} {CODE}"


def test_a_lone_module_points_to_the_link_file(link):
    with pytest.raises(BuildError, match="one module of several"):
        link(MODULES["main.asm"], "main.asm")
