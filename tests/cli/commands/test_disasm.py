import random

import pytest

from msxbench import assemble
from msxbench.cli import main
from msxbench.isa import FORMS


def round_trip(folder, target, *words):
    assert main(["disasm", str(target), "-o", str(folder / "back.asm"), *words]) == 0
    return assemble(folder / "back.asm").data


@pytest.mark.parametrize(
    ("start", "size"),
    [
        (b"", 1),
        pytest.param(b"", 70_001, marks=pytest.mark.slow),
        (b"AB\x10\x40", 3),
        (b"AB\x10\x40", 0x2000),
        pytest.param(b"AB\x10\x40", 0x8000, marks=pytest.mark.slow),
        (b"AB\x10\x40", 0x20000),
        (b"\xfe\x00\xc0\xff\xc3\x00\xc0", 0x400),
        (b"\xfe\xff\xff", 0x400),
        (b"\x18\x80", 0x10000 - 2),
    ],
)
def test_any_bytes_come_back(tmp_path, start, size):
    data = start + random.Random(size).randbytes(size)
    (tmp_path / "in.bin").write_bytes(data)
    assert round_trip(tmp_path, tmp_path / "in.bin") == data


def test_every_opcode_comes_back(tmp_path):
    data = b"".join(b"\x3c\x3c" + form.code + b"\xc9" for form in FORMS)
    (tmp_path / "in.bin").write_bytes(data)
    assert round_trip(tmp_path, tmp_path / "in.bin", "--org", "8000h") == data


@pytest.mark.parametrize("game", ["shooter", "turtle"])
def test_a_game_comes_back_with_its_names(tmp_path, game):
    assert round_trip(tmp_path, game) == assemble(game).data
    assert "call wait_frame" in (tmp_path / "back.asm").read_text()


def test_code_is_followed_and_symbols_that_cannot_be_labels_are_left_out(tmp_path, capsys):
    (tmp_path / "a.rom").write_bytes(b"AB\x10\x40" + bytes(12) + b"\x21\x15\x40\x18\xfbHELLO THERE")
    (tmp_path / "a.sym").write_text("hl: equ 4010h\ngreeting: equ 4015h\n")
    main(["disasm", str(tmp_path / "a.rom")])
    lines = [line.partition(";")[0].strip() for line in capsys.readouterr().out.splitlines()]
    assert lines[-6:] == [
        "code_4010:",
        "ld hl,greeting",
        "jr code_4010",
        "",
        "greeting:",
        'db "HELLO THERE"',
    ]


def test_banks_past_the_limit_of_lines_are_plain_hexadecimal(tmp_path, monkeypatch):
    monkeypatch.setattr("msxbench.assembler.output.disassembly._MOST_LINES", 12_000)
    data = (b"AB\x10\x40" + bytes(12) + b"\x3c\x04\xc9" * 0x8000)[:0x18000]
    rom, source = tmp_path / "large.rom", tmp_path / "large.asm"
    rom.write_bytes(data)
    assert main(["disasm", str(rom), "--mapper", "ascii8", "-o", str(source)]) == 0
    text = source.read_text()
    assert "inc a" in text
    assert text.count("\n") < 12_000 + len(data) // 60
    assert assemble(source).data == data
