"""Commands whose work is done by stand-ins, so that only their own part is tested."""

from unittest.mock import MagicMock

from msxbench.cli import (
    _parser,
    main,
)


def arguments(line):
    return _parser(line.split()[0]).parse_args(line.split())


def command(line, capsys):
    """The status, the output and the errors."""
    return main(line.split()), *capsys.readouterr()


def replace(monkeypatch, module, *names):
    """One mock, with a child in the place of each of these names of the module."""
    parent = MagicMock()
    for name in names:
        monkeypatch.setattr(module, name, getattr(parent, name))
    return parent
