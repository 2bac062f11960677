"""The last results of each program, in the cache folder."""

import hashlib
import json
import os
from types import SimpleNamespace

import pytest

from msxbench import Machine, assemble
from msxbench.analysis import kept
from msxbench.analysis.profile import profile


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    path = tmp_path / "game.asm"
    path.write_text(
        " cartridge start\nstart: di\n call 0020h\n call leaf\n halt\n nop\nleaf: ret\n"
    )
    return path


def program(name, *files):
    return SimpleNamespace(name=name, files=files, data=b"bytes")


def test_a_folder_has_the_programs_name_and_goes_by_its_place(source):
    by_bytes = hashlib.sha1(b"bytes").hexdigest()[:8]
    assert kept.folder_of(program("é a-b.c" + "x" * 40)).name == f"__a-b.c{'x' * 33}-{by_bytes}"
    by_place = hashlib.sha1(bytes(source)).hexdigest()[:8]
    assert kept.folder_of(program("a", source, source.parent)).name == f"a-{by_place}"


def test_a_profile_keeps_the_routines_of_the_programs_own_files(source):
    machine = Machine(assemble(source), model="msx1")
    machine.run_until("start")
    result, hashes = profile(machine, 2), kept.source_hashes(machine.program)
    sha1 = hashlib.sha1(source.read_bytes()).hexdigest()
    assert kept.source_hashes(program("a", source, source.with_name("gone"))) == {str(source): sha1}
    for _ in range(2):
        kept.keep_profile(result, hashes)
    work = sum(routine.own for routine in result.routines.values())
    assert kept.last_profile(source) == [
        (str(source), 2, sha1, "start", 46 / result.cycles, work / result.cycles, 1, 2),
        (str(source), 7, sha1, "leaf", 11 / result.cycles, 11 / result.cycles, 1, 2),
    ]
    [file] = kept.stamps()
    assert (file.name, json.loads(file.read_text())["version"]) == ("routines.json", 1)


def test_the_newest_sound_result_that_has_the_file_is_taken(source):
    def keep(name, second, kind="routines", hashes=(str(source),)):
        entries = [kept.KeptRoutine(path, 1, "", name, 0, 0, 0, 0) for path in (str(source), "b")]
        kept.keep_entries(program(name), dict.fromkeys(hashes, ""), kind, entries)
        file = kept.folder_of(program(name)) / f"{kind}.json"
        os.utime(file, (second, second))
        return file

    assert kept.last_profile(source) == []
    keep("a", 1), keep("newest", 3), keep("z", 2)
    keep("check", 4, kind="findings"), keep("other", 5, hashes=["b"])
    keep("damaged", 6).write_text("{")
    later = keep("later", 7)
    later.write_text(later.read_text().replace('"version": 1', '"version": 2'))
    assert [routine.name for routine in kept.last_profile(source)] == ["newest"]
