"""A DOS program reaches nothing outside its folder, and changes nothing in it."""

import pytest

from msxbench import Machine

OPEN, CREATE, DELETE = 0x43, 0x44, 0x4D


@pytest.mark.parametrize("call", [OPEN, CREATE, DELETE])
@pytest.mark.parametrize(
    "name", ["..\\OUT.TXT", "../out.txt", "A:\\..\\OUT.TXT", "LINK.TXT", "IN.TXT"]
)
def test_no_call_touches_a_real_file(tmp_path, call, name):
    folder = tmp_path / "game"
    folder.mkdir()
    (tmp_path / "out.txt").write_text("outside")
    (folder / "in.txt").write_text("inside")
    (folder / "link.txt").symlink_to("../out.txt")
    # Make the call with the name at 0111h, and exit with its error code.
    code = bytes.fromhex(f"111101 af 47 0e{call:02x} cd0500 47 0e62 c30500 00")
    (folder / "x.com").write_bytes(code + name.encode() + b"\0")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    machine = Machine(folder / "x.com")
    succeeds = name == "IN.TXT" or (name, call) == ("LINK.TXT", CREATE)
    assert (machine.run_to_exit() == 0) == succeeds
    assert b"outside" not in machine.disk.image
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
