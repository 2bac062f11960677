"""Save states and SRAM on disk."""

import gzip
import hashlib
import json
import os
import shutil
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from msxbench import Machine, Program, assemble, saves
from msxbench.analysis.checks import Checker
from msxbench.debugger import Session
from msxbench.errors import MsxbenchError, Unsupported
from msxbench.files import data_folder
from msxbench.replay import Replay
from msxbench.runtime.boot import firmware
from tests.folders import check, refusal, write
from tests.viewer.games import write_game


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return assemble(write_game(tmp_path_factory.mktemp("game")))


@pytest.fixture(scope="module")
def state_bytes(program, tmp_path_factory):
    machine, path = Machine(program), tmp_path_factory.mktemp("state") / "a.state"
    machine.hold("right")
    machine.run_frames(30)
    saves.save_state(machine, path)
    return path.read_bytes()


@pytest.fixture
def saved(state_bytes, tmp_path):
    (tmp_path / "a.state").write_bytes(state_bytes)
    return tmp_path / "a.state"


def rewrite(path, change):
    content = json.loads(gzip.decompress(path.read_bytes()))
    change(content)
    path.write_bytes(gzip.compress(json.dumps(content).encode(), 1))


@pytest.mark.parametrize("model", ["msx1", "msx2"])
def test_a_loaded_state_runs_on_as_the_saved_machine_does(program, tmp_path, model):
    first, second = Machine(program, model=model), Machine(program, model=model)
    first.hold("right", "space")
    first.run_frames(30)
    saves.save_state(first, tmp_path / "a.state", Replay({0: "right space"}, 30))
    assert saves.load_state(second, tmp_path / "a.state").keys == Replay({0: "right space"}, 30)
    for machine in first, second:
        machine.run_frames(20)
    assert second.snapshot() == first.snapshot()


@pytest.fixture(scope="module")
def other_release(tmp_path_factory):
    """A block in which the built-in BIOS has its routines at other addresses."""
    folder = tmp_path_factory.mktemp("release")
    main = shutil.copytree(firmware.BUNDLED / "bios", folder / "bios") / "main.asm"
    main.write_text(main.read_text().replace('include "boot', 'ds 7\n        include "boot'))

    assembled = cache(firmware._assemble)

    @contextmanager
    def block():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(firmware, "BUNDLED", folder)
            patch.setattr(firmware, "_assembled", assembled)
            yield

    return block


@pytest.fixture(params=["msx1", pytest.param("msx2", marks=pytest.mark.slow)])
def old(request, program, other_release, tmp_path):
    """A machine of another release, which has saved its state in the middle of a BIOS routine."""
    with other_release():
        machine = Machine(program, model=request.param)
    machine.hold("right", "space")
    machine.run_frames(30)
    machine.run_until("GTSTCK")
    machine.advance(cycle=machine.cycles + 60)
    saves.save_state(machine, tmp_path / "old.state")
    return machine


def test_a_state_runs_on_with_the_bios_of_its_own_release(program, old, tmp_path):
    new = Machine(program, model=old.model)
    new.run_frames(50)
    assert new.memory[:0x4000] != old.memory[:0x4000]
    with Checker(new) as checker:
        saves.load_state(new, tmp_path / "old.state")
        for machine in old, new:
            machine.run_frames(40)
    assert new.snapshot() == old.snapshot()
    assert not checker.findings
    saves.save_state(new, tmp_path / "again.state")
    saves.save_state(old, tmp_path / "old.state")
    assert (tmp_path / "again.state").read_bytes() == (tmp_path / "old.state").read_bytes()
    with pytest.raises(Unsupported, match="lacks the entry CALBAS"):
        new.call("CALBAS")


def test_the_present_bios_comes_back_with_a_snapshot_or_a_reset(program, old, tmp_path):
    new, plain = (Machine(program, model=old.model) for _ in range(2))
    for go_back in (lambda: new.restore(plain.snapshot())), new.reset:
        saves.load_state(new, tmp_path / "old.state")
        new.run_frames(5)
        plain.load_sram(new.sram)
        plain.reset()
        go_back()
        for machine in new, plain:
            machine.run_frames(20)
        assert new.snapshot() == plain.snapshot()


@pytest.mark.slow
def test_a_session_goes_back_and_forth_in_a_state_of_another_release(program, old, tmp_path):
    session = Session(program, model=old.model)
    session.run_frames(10)
    session.adopt(saves.load_state(session.machine, tmp_path / "old.state").keys)
    session.run_frames(20)
    assert session.last_write("x").span.text.strip() == "ld (hl),a"
    session.go_to_frame(old.frame + 5)
    old.run_frames(5)
    assert session.machine.snapshot() == old.snapshot()


def test_a_users_bios_is_only_named_and_may_be_renamed(program, tmp_path):
    (tmp_path / "mine.rom").write_bytes(Machine(program).setup.firmware.main.data[:-1] + b"!")
    saves.save_state(Machine(program, bios=tmp_path / "mine.rom"), tmp_path / "a.state")
    assert json.loads(gzip.decompress((tmp_path / "a.state").read_bytes()))["bios"] is None
    with pytest.raises(MsxbenchError, match=r"needs the BIOS mine\.rom; the machine has built-in"):
        saves.load_state(Machine(program), tmp_path / "a.state")
    renamed = (tmp_path / "mine.rom").rename(tmp_path / "other.rom")
    saves.load_state(Machine(program, bios=renamed), tmp_path / "a.state")


def test_a_state_of_another_rom_is_refused_by_name(saved, tmp_path):
    other = write_game(tmp_path, "other.asm", color=3)
    with pytest.raises(MsxbenchError, match=r"a\.state: this state belongs to game"):
        saves.load_state(Machine(other), saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content.update(version=3), "is version 3"),
        (lambda content: content.update(format="msxbench sram"), "not an msxbench save state"),
        (lambda content: content.pop("identity"), "a part is missing"),
        (lambda content: content["identity"].update(hz=50), "has hz 50"),
        (lambda content: content["state"].pop("psg"), "damaged"),
        (lambda content: content["state"]["psg"].update(selected=16), "damaged"),
        (lambda content: content["state"]["vdp"].update(vram={"base64": "?"}), "damaged"),
        (lambda content: content["identity"].update(mapper=[]), "a part is missing"),
        (lambda content: content["identity"].update(bios_sha1="0"), "its BIOS is not the one"),
        (lambda content: content["bios"]["bios"]["symbols"].pop("no_basic"), "its BIOS is not"),
        (lambda content: content["bios"]["bios"].update(filler=[[-1, 5]]), "its BIOS is not"),
        (lambda content: content["state"]["cpu"]["registers"].update(pc=65536), "the CPU's pc"),
        (lambda content: content["state"]["cpu"]["registers"].update(prefix=3), "CPU's prefix"),
        (lambda content: content["state"]["cpu"]["registers"].pop("iff2"), "the CPU's iff2"),
        (lambda content: content["program"].update(data={"base64": "QUI="}), "its program is not"),
        (lambda content: content["program"].update(lines=[]), "its program is not"),
        (lambda content: content["program"]["symbols"].update(x="1"), "its program is not"),
        (lambda content: content.update(version=0), "is version 0; this release reads up to 2"),
        (lambda content: content.update(keys=1), "a part is missing"),
        (lambda content: content.update(disk=1), "its disk is no image"),
        (lambda content: content.update(keys="10 left"), "the keys in"),
    ],
)
def test_a_wrong_state_is_refused_and_changes_nothing(program, saved, change, message):
    rewrite(saved, change)
    machine = Machine(program)
    before = machine.snapshot()
    with pytest.raises(MsxbenchError, match=message):
        saves.load_state(machine, saved)
    assert machine.snapshot() == before


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.data())
def test_a_cut_or_a_flipped_bit_never_gives_another_state(saved, data):
    whole = bytearray(saved.read_bytes())
    at = data.draw(st.integers(0, len(whole) - 1))
    if data.draw(st.booleans()):
        del whole[at:]
    else:
        whole[at] ^= 1
    saved.with_name("b.state").write_bytes(whole)
    with suppress(MsxbenchError):  # a few bits of a gzip file mean nothing
        assert saves.read_state(saved.with_name("b.state")) == saves.read_state(saved)


def test_a_file_that_is_not_whole_or_is_absurd_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(saves, "MAX_BYTES", 10_000)
    text = b'{"format": "msxbench sram", "version": 1, "sram": {"base64": "QQ=="}}'
    whole = gzip.compress(text)

    def read(data):
        write({"a": data})
        return saves.read_sram("a")

    other, damaged = (
        "a is not an msxbench SRAM file, or it is damaged",
        "the SRAM file a is damaged",
    )
    table = {
        gzip.compress(text.ljust(9_999)): b"A",
        gzip.compress(text.ljust(10_000)): "a unpacks to more than the limit of 10,000 bytes",
        whole[:-1]: f"{damaged}: it has the wrong length",
        whole + b"!": f"{damaged}: it has the wrong length",
        whole[:-1] + b"!": f"{damaged}: it fails its checksum",
        gzip.compress(text.replace(b'"sram":', b'"x":')): f"{damaged}: a part is missing",
        gzip.compress(b"[" * 9_000): other,
        gzip.compress(b"[]"): other,
        text: other,
    }
    check(read, table)
    saves.write_sram("a", b"A", "game")
    written = gzip.decompress(Path("a").read_bytes())
    assert json.loads(written) == json.loads(text) | {"rom": "game"}
    assert Path("a").read_bytes()[4:8] == bytes(4)  # no time, so that equal states are equal files
    monkeypatch.setattr(saves, "MAX_BYTES", len(written))
    too_large = f"cannot write a: it would be over {len(written)} bytes"
    assert refusal(saves.write_sram, "a", b"A", "game") == too_large


def test_only_sram_that_play_has_changed_is_written(program, tmp_path):
    path, blank, played = tmp_path / "d/e/a.sram", bytes(8192), b"\1" * 8192
    file = saves.SramFile(path, Machine(program))
    for before, exists in (played, False), (blank, True):
        with file:
            file.note(before, played)
        assert path.exists() == exists
    machine = Machine(program)
    saves.SramFile(path, machine)
    assert machine.sram == played
    path.write_bytes(b"")
    assert refusal(saves.SramFile, path, machine).endswith(
        f"\n  {path} is left as it is; move it away to start with blank SRAM"
    )
    assert refusal(saves.make_folder, path) == f"cannot make {path}: File exists"


def test_a_games_file_has_its_name_and_a_hash_of_its_place():
    file = saves.own_file(Program(b"AB", name="a b" + "c" * 99), ".state")
    name = f"a_b{'c' * 57}-{hashlib.sha1(b'AB').hexdigest()[:8]}.state"
    assert file == data_folder() / name


def test_a_full_disk_leaves_the_old_sram_and_the_new_is_written_later(
    program, tmp_path, monkeypatch
):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    old, new = b"\1" * 8192, b"\2" * 8192
    saves.write_sram(tmp_path / "a.sram", old)
    file = saves.SramFile(tmp_path / "a.sram", Machine(program))
    file.note(old, new)
    with monkeypatch.context() as patch, pytest.raises(MsxbenchError, match="No space"):
        patch.setattr(os, "fsync", full)
        file.flush()
    assert [saves.read_sram(path) for path in tmp_path.iterdir()] == [old]
    file.flush()
    assert saves.read_sram(tmp_path / "a.sram") == new


def test_a_games_file_is_the_same_after_a_rebuild_and_is_not_its_namesakes(tmp_path):
    (tmp_path / "other").mkdir()
    first = saves.own_file(assemble(write_game(tmp_path)), ".sram")
    assert saves.own_file(assemble(write_game(tmp_path, color=3)), ".sram") == first
    assert saves.own_file(assemble(write_game(tmp_path / "other")), ".sram") != first


def test_a_state_of_an_earlier_build_brings_that_build_until_a_reset(tmp_path):
    saves.save_state(old := Machine(write_game(tmp_path)), tmp_path / "a.state")
    new, changes = Machine(write_game(tmp_path, color=3)), []
    own, sound = new.program, new.listen()
    new.on_build_change.subscribe(lambda: changes.append(new.program.data))
    saves.load_state(new, tmp_path / "a.state")
    new.run_frames(2)
    assert len(sound.take()) > 44_100 / 60
    new.reset()
    assert changes == [old.program.data, own.data]
