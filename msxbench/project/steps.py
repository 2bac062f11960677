"""Running a project's own commands, when the user has consented and their inputs have changed.

Both the consent and the record of the last run are in the user's data folder, so that nothing
which comes with a project can stand for them.
"""

import glob
import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from msxbench.assembler.source.finding import note_input
from msxbench.errors import BuildError, Diagnostic, MsxbenchError, short_path
from msxbench.files import data_folder, read_file, write_file
from msxbench.project.project_file import FILE_NAME, Project, Step
from msxbench.project.user import current_user, printable

_LONGEST_OUTPUT = 20_000  # characters; of more, the end is shown
_UNFINISHED = ["", ""]


class _Record:
    """The commands that a project may run, and how each step's files stood after its last run."""

    def __init__(self, project_file: Path) -> None:
        name = hashlib.sha256(os.fsencode(project_file)).hexdigest()[:32]
        self._project = str(project_file)
        self._file = data_folder() / "trusted" / f"{name}.json"
        self.commands: list[str] = []
        self.runs: dict[str, list[str]] = {}
        try:
            saved = json.loads(read_file(self._file, 8 << 20))
            self.commands, self.runs = list(saved["commands"]), dict(saved["runs"])
        except (MsxbenchError, OSError, ValueError, KeyError, TypeError):
            pass  # no record, no consent

    def save(self) -> None:
        saved = {"project": self._project, "commands": self.commands, "runs": self.runs}
        self._file.parent.mkdir(parents=True, exist_ok=True)
        write_file(self._file, json.dumps(saved, indent=2).encode())


def run_steps(project: Project) -> list[Path]:
    """Bring the outputs up to date, in the order of the steps. Returns the inputs.

    Raises `MsxbenchError` without consent, and `BuildError` if a step fails.
    """
    record = _Record(project.settings_file or project.folder)
    _require_consent(project, record)
    if project.program and not project.program.exists():
        record.runs[str(len(project.steps))] = _UNFINISHED  # even if no step lists it
    all_inputs = []
    for number, step in enumerate(project.steps, 1):
        made = _files(project.folder, step.outputs)
        inputs = [file for file in _files(project.folder, step.inputs) if file not in made]
        _watch(project.folder, step, inputs)
        all_inputs += inputs
        before, key = _fingerprint(inputs, step.run), str(number)
        if _is_due(project.folder, step, inputs, before, record.runs.get(key)):
            record.runs[key] = _UNFINISHED  # what a failure leaves behind is not up to date
            record.save()
            _run(project, step)
        after = [before, _fingerprint(_files(project.folder, step.outputs))]
        if record.runs.get(key) != after:
            record.runs[key] = after
            record.save()
    return all_inputs


def _require_consent(project: Project, record: _Record) -> None:
    commands = [step.run for step in project.steps]
    if commands == record.commands:
        return
    name = short_path(project.settings_file or project.folder)
    change = "has changed its commands, which are now" if record.commands else "wants to run"
    listing = "".join(f"\n    {printable(command)}" for command in commands)
    question = f"{printable(name)} {change}:{listing}"
    if not current_user().consents(question):
        folder = name.removesuffix(FILE_NAME).rstrip("/\\")
        command = shlex.join(["msxbench", "build", *([folder] if folder else []), "--trust"])
        raise MsxbenchError(
            f"{question}\nThey can do anything that you can, so none has run. If you trust the "
            f"project, say so once with: {printable(command)}"
        )
    record.commands = commands
    record.save()


def _files(folder: Path, patterns: Iterable[str]) -> list[Path]:
    """A name may have wildcards. That of a folder stands for all files in it."""
    files: set[Path] = set()
    for pattern in patterns:
        pattern = pattern.replace("\\", "/")
        names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 (takes any pattern)
        for name in names or [pattern]:
            path = Path(os.path.normpath(folder / name))
            files.update(path.rglob("*") if os.path.isdir(path) else [path])  # noqa: PTH112
    return sorted(filter(os.path.isfile, files))


def _watch(folder: Path, step: Step, inputs: list[Path]) -> None:
    """Hot reload looks at the inputs, and at the folders in which a new one may turn up."""
    for file in inputs:
        note_input(file)
    for pattern in step.inputs:
        fixed, wildcard, _ = pattern.replace("\\", "/").replace("?", "*").partition("*")
        note_input(folder / (fixed.rpartition("/")[0] if wildcard else fixed))


def _fingerprint(files: list[Path], command: str = "") -> str:
    stamps = [(str(file), file.stat().st_mtime_ns, file.stat().st_size) for file in files]
    return hashlib.sha256(ascii((command, stamps)).encode()).hexdigest()


def _missing(folder: Path, step: Step) -> list[str]:
    return [pattern for pattern in step.outputs if not _files(folder, [pattern])]


def _is_due(
    folder: Path, step: Step, inputs: list[Path], fingerprint: str, last_run: list[str] | None
) -> bool:
    if _missing(folder, step) or not (step.inputs or step.outputs):
        return True
    if last_run and last_run[0] != fingerprint:
        return True
    outputs = _files(folder, step.outputs)
    if last_run == [fingerprint, _fingerprint(outputs)]:
        return False  # a tool such as make may have had no reason to touch them
    if not outputs:
        return True
    oldest = min(file.stat().st_mtime_ns for file in outputs)
    return any(file.stat().st_mtime_ns > oldest for file in inputs)


def _run(project: Project, step: Step) -> None:
    shown = printable(step.run)
    current_user().tell(f"running {shown}")
    # So that `python` and `msxbench` are found where an editor has started us by our full path.
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    result = subprocess.run(
        step.run,
        shell=True,
        cwd=project.folder,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if result.returncode:
        fault = f"failed with status {result.returncode}"
    elif missing := _missing(project.folder, step):
        fault = f"did not make {', '.join(missing)}"
    else:
        return
    output = result.stdout.decode(errors="replace")[-_LONGEST_OUTPUT:]
    raise BuildError([Diagnostic(f"the step '{shown}' {fault}", notes=tuple(output.splitlines()))])
