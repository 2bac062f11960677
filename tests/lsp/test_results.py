"""The last `check` and the last profile, beside the source."""

import pytest

from msxbench import assemble
from msxbench.analysis import kept
from msxbench.analysis.kept import KeptFinding
from msxbench.cli import main
from msxbench.lsp.results import _moved
from tests.lsp.editing import Editing, opened, span
from tests.lsp.test_editing import GAME, WORK


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "_root", lambda: tmp_path / "cache")


def keep(source, kind, make):
    """As a command does. `make` gets the path and its hash."""
    program = assemble(source)
    hashes = kept.source_hashes(program)
    kept.keep_entries(program, hashes, kind, [make(*each) for each in hashes.items()])


def finding(path, sha1):
    return KeptFinding(path, 2, sha1, "stack", "note", "too deep", ("pop it",))


def test_a_finding_follows_its_line_until_that_is_edited(tmp_path):
    editing = opened(tmp_path, " nop\n  push af \n")
    keep(tmp_path / "a.asm", "findings", finding)
    editing.pause()
    expected = {"message": "too deep\npop it", "severity": 3, "code": "stack"}
    expected["source"] = "msxbench check"
    assert editing.diagnostics["a.asm"] == [expected | {"range": span(1, 2, 9)}]
    editing.replace("a.asm", " nop", " di\n ei")
    editing.save("a.asm")
    assert editing.diagnostics["a.asm"] == [expected | {"range": span(2, 2, 9)}]
    editing.replace("a.asm", "af", "bc")
    assert editing.diagnostics["a.asm"] == []


def test_a_finding_is_shown_in_a_closed_file_of_the_program(tmp_path):
    editing = opened(tmp_path, ' nop\n include "b.asm"\n', b_asm=" nop\n ret\n")
    keep(tmp_path / "a.asm", "findings", finding)
    editing.pause()
    assert editing.errors("b.asm") == [(2, "too deep\npop it")]


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_result_of_a_version_that_was_opened_or_saved_outlives_it(tmp_path, is_saved):
    editing = opened(tmp_path, " nop\n ret\n")
    if is_saved:
        editing.replace("a.asm", "nop", "di")
        editing.save("a.asm")
    keep(tmp_path / "a.asm", "findings", finding)
    (tmp_path / "a.asm").write_text("; another version\n")
    editing.pause()
    assert [line for line, _ in editing.errors("a.asm")] == [2]
    assert opened(tmp_path, " ei\n ret\n").errors("a.asm") == []  # a server that never saw it


def test_a_lens_gives_a_routines_share_of_the_frame(tmp_path):
    editing = opened(tmp_path, " nop\nwork: ret\n")
    assert editing.about("codeLens", "a.asm") == []
    shares = "work", 0.125, 0.5, 1, 60
    keep(tmp_path / "a.asm", "routines", lambda at, sha1: kept.KeptRoutine(at, 2, sha1, *shares))
    editing.replace("a.asm", " nop", "\n nop")
    title = "50.0% of the frame (12.5% its own), 1 call in 60 frames"
    assert editing.about("codeLens", "a.asm") == [
        {"range": span(2, 0, 0), "command": {"title": title, "command": ""}}
    ]


def test_lines_are_followed_by_their_code():
    for old, new, expected in [
        ("a b c", "a b c", {1: 1, 2: 2, 3: 3}),
        ("a b c", "a b;why c d", {1: 1, 2: 2, 3: 3}),
        ("a b c d", "x a b c d", {1: 2, 2: 3, 3: 4, 4: 5}),
        ("a b c d", "a d", {1: 1, 4: 2}),
        ("a b c d e", "a x y c z e", {1: 1, 3: 4, 5: 6}),
        ("a a", "a", {1: 1}),
        ("a b a", "a", {1: 1}),
        ("a b", "x y", {}),
        ("a b a", "b a b a", {1: 2, 2: 3, 3: 4}),
        ("x a b", "y a b a b", {2: 4, 3: 5}),
        ("a b x a b", "y a b", {4: 2, 5: 3}),
        ("a b c", "a b x", {1: 1, 2: 2}),
        ("x b c", "y b c", {2: 2, 3: 3}),
    ]:
        assert _moved(tuple(old.split()), tuple(new.split())) == expected, (old, new)


def test_the_lens_of_a_real_profile(tmp_path):
    editing = Editing(tmp_path, {"main.asm": GAME, "work.asm": WORK}).open("work.asm")
    assert main(["profile", str(tmp_path / "main.asm"), "--frames", "20"]) == 0
    [lens] = editing.about("codeLens", "work.asm")
    # 8 + 99 * 14 + 9 + 11 cycles, of a frame's 59,736
    assert lens["command"]["title"].startswith(("2.4% of the frame", "2.3% of the frame"))


@pytest.mark.slow
def test_the_findings_of_a_real_check(tmp_path):
    files = {"main.asm": GAME, "work.asm": WORK.replace("ld b,100", "ld (work),a")}
    editing = Editing(tmp_path, files).open("work.asm")
    assert main(["check", str(tmp_path / "main.asm"), "--frames", "5"]) == 1
    editing.pause()
    found = [(d["range"]["start"]["line"], d["code"]) for d in editing.diagnostics["work.asm"]]
    assert (4, "rom-write") in found
