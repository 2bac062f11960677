"""What `msxbench compare` makes of its two sides, and what it writes."""

from pathlib import Path
from unittest.mock import MagicMock, Mock

import pytest

from msxbench.cli.commands import (
    compare,
)
from msxbench.errors import MsxbenchError
from msxbench.replay import MAX_FRAMES, Replay
from tests.cli.stand_ins import command, replace


@pytest.fixture
def work(machine, monkeypatch):
    names = "load_target Machine autoplay compare report write_png revisions"
    work = replace(monkeypatch, compare, *names.split())
    work.load_target.side_effect = lambda args: (args.target, args.include)
    work.result = work.compare.return_value = MagicMock(difference=None, drops_more=False)
    work.report.describe_sameness.return_value = ["Same.", "Yes."]
    return work


@pytest.fixture
def git(work, tmp_path, monkeypatch):
    """A repository with the revision v1, and its folder `sub` as the current one."""

    def make(top, *_):
        for name in "sub/a.asm", "b.asm":
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).touch()

    make(top := tmp_path.resolve() / "repo")
    monkeypatch.chdir(top / "sub")
    work.revisions.repository_of = lambda folder: top if folder.is_relative_to(top) else None
    work.revisions.commit_named = lambda _, name: {"v1": "abc"}.get(name)
    work.revisions.copy_revision = lambda repository, commit, scratch: make(scratch)


def test_two_that_are_the_same(work, capsys):
    told = "Comparing shooter with ., with random keys (--seed 3).\nSame.\nYes.\n"
    assert command("compare shooter --seed 3 --hz 50", capsys) == (0, told, "")
    assert [made.args for made in work.Machine.call_args_list[:2]] == [
        (("shooter", []),),
        ((".", []),),
    ]
    assert work.Machine.call_args.kwargs["hz"] == 50
    assert work.Machine().system.require_entry.call_count == 2
    work.autoplay.assert_called_once_with(work.Machine(), 1800, 3)
    work.result.drops_more = True
    assert command("compare shooter", capsys)[0] == 1


def test_the_length_is_the_replays_and_has_its_limits(work, capsys):
    Replay(length=7).write("r")
    for words, frames in (
        ("--replay r", 7),
        ("--frames 1", 1),
        (f"--frames {MAX_FRAMES}", MAX_FRAMES),
    ):
        command(f"compare . {words}", capsys)
        assert work.compare.call_args.args[3] == frames
    for frames in 0, MAX_FRAMES + 1:
        assert f"frames, not {frames:,}" in command(f"compare . --frames {frames}", capsys)[2]


def test_a_difference_is_kept_as_pictures_and_the_keys_up_to_it(work, capsys):
    work.result.difference = "what", Mock(frame=3), Mock(frame=5)
    work.result.play.sides = [Mock(keys=Replay(length=9)) for _ in range(2)]
    work.report.describe_difference.return_value, work.report.pictures.return_value = (
        ["Not."],
        {"old": "pixels"},
    )
    for option, folder in ("", "compared"), ("--output a/b", "a/b"), ("--output a/b", "a/b"):
        status, out, _ = command(f"compare . {option}", capsys)
        files = [Path(folder, name) for name in ("old.png", "old.replay", "new.replay")]
        assert (status, out.splitlines()[1:]) == (
            1,
            ["Not.", "", f"Wrote {', '.join(map(str, files))}."],
        )
        work.write_png.assert_called_with(files[0], "pixels")
        assert [Replay.read(file).length for file in files[1:]] == [4, 6]


@pytest.mark.parametrize(
    ("words", "old"),
    [("v1", "sub"), ("v1 a.asm", "sub/a.asm"), ("v1 shooter", "sub"), ("v1 ../..", "sub"),
     ("v1:b.asm a.asm", "b.asm"), ("v1:./a.asm", "sub/a.asm"), ("v1 v1:b.asm", "b.asm"),
     ("v1:sub v1:b.asm", "sub")],
)  # fmt: skip
def test_a_revision_has_the_project_where_the_other_side_has_it(work, git, capsys, words, old):
    assert command(f"compare {words} -I . -I ../..", capsys)[0] == 0
    target, include = work.Machine.call_args_list[0].args[0]
    assert Path(target).as_posix().endswith(f"/old/{old}")
    assert (Path(include[0]).parts[-2:], Path(include[1])) == (
        ("old", "sub"),
        Path("../..").resolve(),
    )


def test_errors_name_the_revision_and_not_its_copy(work, git, capsys):
    def refuse(args):
        raise MsxbenchError(f"{Path(args.target).as_posix()} runs make; say so once with: this")

    work.load_target.side_effect = refuse
    for words, status, message in [
        ("v2", 1, "cannot find v2: it is no file, folder or git revision"),
        ("v1:../../x", 2, "../../x is outside the repository"),
        ("v1:c.asm", 1, "v1 has no c.asm; name what it has, as v1:PATH"),
        ("v1:b.asm", 1, "v1:b.asm runs make; add --trust"),
        ("a.asm", 1, "a.asm runs make; say so once with: this"),
    ]:
        assert command(f"compare {words}", capsys) == (status, "", f"msxbench: error: {message}\n")
