"""Runs the tables; `tables.py` says how they are written."""

from pathlib import Path

import pytest

from tests.assembler import tables

TABLES = [
    table
    for path in sorted(Path(__file__).parent.rglob("*.txt"))
    for table in tables.tables_in(path)
]


def named(start):
    chosen = [table for table in TABLES if table.name.partition(": ")[2].startswith(start)]
    assert chosen
    return pytest.mark.parametrize("table", chosen, ids=[table.name for table in chosen])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables").resolve()
    tables.write_files(folder, {**tables.FILES, "main.asm": ""})
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


@named("")
def test_table(table):
    assert table.rows
    for source, expected in table.rows:
        assert tables.outcome(table.options, source) == expected, source


@named("Common idioms")
def test_line_ends_blank_lines_and_comments_change_nothing(table):
    for source, expected in table.rows[::3]:
        if "‖" not in expected and "\\¦" not in source and "__LINE__" not in source:
            commented = source.replace("¦", "\t; 表示\r¦")
            assert tables.outcome(table.options, commented) == expected, source


def test_our_dialect_reads_the_idioms_of_sjasmplus_alike():
    (table,) = [table for table in TABLES if table.name.startswith("samples: Common idioms")]
    for source, expected in table.rows:
        assert tables.outcome("msxbench", source) == expected, source
