"""The examples of the README and the manual work. Each page is run in a folder of its own.

| fence | what is done with it |
|---|---|
| `python` | run, in one namespace for the page |
| `python` with `def test_` | added to a file that pytest runs at the end of the page |
| any language with `file=NAME` | written to that file |
| `diff file=NAME` | the ` ` and `-` lines in that file become the ` ` and `+` lines |
| `console` | each `$ ` line is run; the lines shown below it must be in its output, in order, where
  `...` stands for anything. With `status=N` the last command must exit with N |
| any other | nothing |
"""

import inspect
import io
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from msxbench.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)(.*)\n((?s:.*?))^```$", re.MULTILINE)
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "SDL_VIDEODRIVER": "dummy"}


def in_a_process(command):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | NO_DISPLAY | {"PATH": path, "PYTHONUTF8": "1", "COLUMNS": "100"},
        timeout=300,
    )
    return done.returncode, done.stdout


def in_this_process(command):
    """Which saves the start of Python, and building the BIOS again."""
    if not re.fullmatch(r"msxbench [\w ./:=-]+", command):
        return in_a_process(command)
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with redirect_stdout(stream), redirect_stderr(stream):
        status = main(command.split()[1:])
    return status, stream.buffer.getvalue().decode()


def run_command(run, command, shown="", status=0):
    returned, text = run(command)
    assert returned == status, f"$ {command}\n{text}"
    output = (" ".join(line.split()) for line in text.replace("\\", "/").splitlines())
    for line in shown.replace("\\", "/").splitlines():
        parts = [re.escape(" ".join(part.split())) for part in line.split("...")]
        if any(parts):
            found = any(re.fullmatch(".*".join(parts), printed) for printed in output)
            assert found, f"$ {command}\n{text}\nThe page shows: {line}"


def run_console(run, text, status):
    commands = re.split(r"^\$ (.*)\n", text, flags=re.MULTILINE)[1:]
    for index in range(0, len(commands), 2):
        command, shown = re.sub(r"\s+#.*", "", commands[index]), commands[index + 1]
        if command.startswith("cd "):
            os.chdir(shlex.split(command)[1])
        else:
            run_command(run, command, shown, status if index + 2 == len(commands) else 0)


def apply_diff(text, path):
    old, new = (
        "".join(line[1:] + "\n" for line in text.splitlines() if line[:1] != other)
        for other in "+-"
    )
    content = path.read_text(encoding="utf-8")
    assert content.count(old) == 1, f"{path} should have this once:\n{old}"
    path.write_text(content.replace(old, new), encoding="utf-8")


def run_page(page, run):
    text = page.read_text(encoding="utf-8")
    namespace, tests = {"__name__": "example"}, ""
    for fence in FENCE.finditer(text):
        language, words, body = fence.groups()
        options = dict(word.split("=", 1) for word in shlex.split(words))
        if language == "diff" and "file" in options:
            apply_diff(body, Path(options["file"]))
        elif "file" in options:
            Path(options["file"]).parent.mkdir(parents=True, exist_ok=True)
            Path(options["file"]).write_text(body, encoding="utf-8")
        elif language == "console":
            run_console(run, body, int(options.get("status", 0)))
        elif language == "python" and re.search(r"^def test_", body, re.MULTILINE):
            tests += body
        elif language == "python":
            above = "\n" * text.count("\n", 0, fence.start(3))
            exec(compile(above + body, str(page), "exec"), namespace)
    if tests and run is in_this_process:
        exec(compile(tests, str(page), "exec"), namespace)
        functions = [value for name, value in namespace.items() if name.startswith("test_")]
        if not any(inspect.signature(function).parameters for function in functions):
            for function in functions:  # they need no fixture, and so no pytest of their own
                function()
            return
    if tests:
        Path("test_page.py").write_text(tests, encoding="utf-8")
        run_command(run, f'"{sys.executable}" -m pytest -q test_page.py')


def cases_for(page):
    """A page is slow when it starts processes. A short one is also run without, and then quick."""
    text = page.read_text(encoding="utf-8")
    processes = text.count("\n$ ") + text.count("\ndef test_")
    if processes:
        yield pytest.param(page, in_a_process, id=page.name, marks=pytest.mark.slow)
    if processes <= 2:
        yield pytest.param(page, in_this_process, id=f"{page.name}, in this process")


@pytest.mark.msx(contracts=False)
@pytest.mark.parametrize(("page", "run"), [case for page in PAGES for case in cases_for(page)])
def test_the_examples_of_a_page_work(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page, run)


@pytest.mark.parametrize(
    "example",
    [
        "```python\nassert 1 == 2\n```",
        "```console\n$ echo one\ntwo\n```",
        "```console status=1\n$ echo one\n```",
        "```console\n$ msxbench --version\nmsxbench 0.0\n```",
        "```python\ndef test_it():\n    assert 1 == 2\n```",
        "```text file=a\none\n```\n```diff file=a\n-two\n+three\n```",
    ],
)
def test_a_wrong_example_is_noticed(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.md").write_text(example + "\n")
    with pytest.raises(AssertionError):
        run_page(tmp_path / "page.md", in_this_process)
