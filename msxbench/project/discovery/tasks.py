"""The commands among an editor's tasks: VS Code's tasks.json and Sublime Text's build systems."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msxbench.project.discovery.make_variables import UNKNOWN
from msxbench.project.discovery.shell import Invocation, Script, split
from msxbench.project.discovery.tree import Tree

_STRING = r'("(?:\\.|[^"\\\n])*")'
_COMMENT = re.compile(rf"{_STRING}|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")


def task_commands(tree: Tree, file: Path) -> Iterator[Invocation]:
    text = tree.text(file)
    try:
        top = json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)), strict=False)
    except (ValueError, RecursionError):
        return
    if not isinstance(top, dict):
        return
    folder = file.parent.parent if file.parent.name == ".vscode" else file.parent
    tasks = [top, *_list(top.get("tasks")), *_list(top.get("build_systems"))]
    tasks = [task for task in tasks if isinstance(task, dict)]
    has_default = any(map(_is_default, tasks))
    for task in tasks[:200]:
        for system in ("", "linux", "windows", "osx"):
            if not system or isinstance(task.get(system), dict):
                for command in _commands(tree, file, folder, task | task.get(system, {})):
                    yield command._replace(is_default=_is_default(task) or not has_default)


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _is_default(task: dict[str, Any]) -> bool:
    group = task.get("group")
    return isinstance(group, dict) and group.get("kind") == "build" and "isDefault" in group


def _commands(tree: Tree, file: Path, folder: Path, task: dict[str, Any]) -> list[Invocation]:
    def text_of(value: object, top: str = ".") -> str:
        text = str(value.get("value", "") if isinstance(value, dict) else value)
        names = dict.fromkeys(("workspaceFolder", "workspaceRoot", "cwd", "project_path"), top)
        names |= {"workspaceFolderBasename": folder.name, "pathSeparator": "/", "/": "/"}
        return re.sub(r"\$\{([^}]*)\}", lambda match: names.get(match[1], UNKNOWN), text)

    command = task.get("command") or task.get("shell_cmd") or task.get("cmd")
    if not command:
        return []
    options = task.get("options")
    start = text_of(options.get("cwd", ".")) if isinstance(options, dict) else "."
    run_folder = folder if "$" in start else tree.place(start, folder)
    top = "/".join([".."] * (len(run_folder.parts) - len(folder.parts))) or "."
    words = [text_of(word, top) for word in (_list(command) or [command]) + _list(task.get("args"))]
    text = tree.text(file)
    line = text.count("\n", 0, max(text.find(json.dumps(command)), 0)) + 1
    script = Script(tree, file, run_folder)
    if len(words) > 1 and not re.search(r"\s-|^java\s", words[0]):
        script.run(line, words)
    else:
        for each in split(" ".join(words)):
            script.run(line, each)
    return script.commands
