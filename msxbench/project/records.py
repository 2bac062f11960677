"""What a build knows about the files of a folder, and nobody could tell from them later.

Most folders need no record. Files are named by their hashes, so a record holds in a copy or a
checkout, and says nothing about a file that has been edited since.
"""

from pathlib import Path

from msxbench.files import read_file, write_file

FILE_NAME = ".msxbench-outputs"
_LARGEST = 1 << 20


def _read(folder: Path) -> dict[str, str]:
    file = folder / FILE_NAME
    if file.is_symlink() or not file.is_file():
        return {}
    lines = read_file(file, _LARGEST).decode("utf-8", "surrogateescape").splitlines()
    return {name: fact for fact, _, name in (line.partition("  ") for line in lines)}


def fact_about(path: Path) -> str | None:
    return _read(path.parent).get(path.name)


def record(path: Path, fact: str) -> None:
    facts = _read(path.parent)
    file = path.parent / FILE_NAME
    is_usable = not file.is_symlink() and (file.is_file() or not file.exists())
    if is_usable and facts.get(path.name) != fact:
        facts[path.name] = fact
        text = "".join(f"{facts[name]}  {name}\n" for name in sorted(facts))
        write_file(file, text.encode("utf-8", "surrogateescape"))
