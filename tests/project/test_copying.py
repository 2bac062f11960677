"""Copying the template into a new project, and a git revision into a scratch folder."""

import os
import subprocess
from pathlib import Path

import pytest

from msxbench.project import revisions, template
from tests.folders import check, refusal, short, write


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_template_that_fails_halfway_leaves_nothing(monkeypatch):
    def fail(path):
        raise OSError(28, "full")

    monkeypatch.setattr(Path, "read_bytes", fail)
    assert refusal(template.make_project, Path("game")) == "cannot make game: full"
    assert not list(Path().iterdir())


def files_in(folder):
    return " ".join(sorted(short(path) for path in Path(folder).rglob("*") if not path.is_dir()))


def test_a_template_goes_into_a_new_or_empty_folder():
    write({"t/gitignore": "a", "t/d/m.asm": "b", "t/__pycache__/x": "", "r/.git/x": "", "f": ""})
    table = {
        "a/b": None,
        "r": None,
        "a": "a already exists and is not empty; choose another name",
        "f": "f already exists, and is no folder",
    }
    check(lambda name: template.make_project(Path(name), Path("t")), table)
    assert files_in("a") == "a/b/.gitignore a/b/d/m.asm"
    assert Path("r/d/m.asm").read_text() == "b"


def git(*words, given=""):
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    return subprocess.check_output(["git", *who, *words], input=given, text=True).strip()


def commit(folder, entries):
    """Of files by their modes and names, each with its text, or with the name of its object."""
    git("init", "-q", folder)
    lines = ""
    for (mode, name), text in entries.items():
        if mode.startswith("1") and mode != "160000":
            text = git("-C", folder, "hash-object", "-w", "--stdin", given=text)
        kind = {"160000": "commit", "040000": "tree"}.get(mode, "blob")
        lines += f"{mode} {kind} {text}\t{name}\n"
    tree = git("-C", folder, "mktree", "--missing", given=lines)
    return tree if folder == "." else git("-C", folder, "commit-tree", "-m", "a", tree)


@pytest.mark.needs("git")
def test_a_revision_is_copied_with_its_submodules_and_the_links_that_stay_inside(monkeypatch):
    inner = commit("r/d/sub", {("100644", "s"): "inner"})
    git("init", "-q", "r")
    monkeypatch.chdir("r")
    links = commit(".", {("120000", "in"): "../a", ("120000", "out"): "../../x"})
    modules = commit(".", {("160000", "sub"): inner, ("160000", "absent"): inner})
    monkeypatch.chdir("..")
    entries = {("100644", "a"): "one\n", ("100755", "b"): "two", ("040000", "l"): links}
    name, repository = commit("r", entries | {("040000", "d"): modules}), Path("r").resolve()
    assert revisions.repository_of(Path("r/d")) == repository
    assert [revisions.commit_named(repository, x) for x in (name[:9], links)] == [name, None]
    monkeypatch.setattr(revisions, "LARGEST_TREE", 18)
    revisions.copy_revision(repository, name, Path("c/c"))
    assert files_in("c") == "c/c/a c/c/b c/c/d/sub/s c/c/l/in" and Path("c/c/.git").is_dir()
    assert [Path("c/c", x).read_text() for x in ("l/in", "b", "d/sub/s")] == [
        "one\n",
        "two",
        "inner",
    ]
    assert [Path("c/c", x).stat().st_mode & 0o777 for x in "ab"] == [0o600, 0o700]
    monkeypatch.setattr(revisions, "LARGEST_TREE", 17)
    too_large = f"commit {name[:10]} is over the limit of 17 bytes"
    assert refusal(revisions.copy_revision, repository, name, Path("e")) == too_large


@pytest.mark.needs("git")
def test_a_revision_that_is_not_whole_or_leaves_its_tree_is_refused(monkeypatch):
    name = commit("r", {("100644", ".GIT"): ""})
    outside = f"commit {name[:10]} has a file outside its tree: '.GIT'"
    assert refusal(revisions.copy_revision, Path("r"), name, Path("a")) == outside
    lacking = "r does not have all the files of commit 1111111111"
    assert refusal(revisions.copy_revision, Path("r"), "1" * 40, Path("b")) == lacking
    monkeypatch.setenv("PATH", os.devnull)
    assert revisions.repository_of(Path("r")) is None
