"""Which comment belongs to a label, and which words in it are registers.

Whole headers as people type them are in tests/runtime/contracts/.
"""

from msxbench.contracts import contract_of, header_of, parts_named, read_contract
from msxbench.errors import Span
from msxbench.program import Label, Program
from tests.folders import check


def split(text):
    """The lines between bars, and the number of that which has the label `go`."""
    lines = text.split("|")
    return lines, 1 + next(n for n, line in enumerate(lines) if line.startswith("go"))


def test_the_comment_that_is_shown_for_a_label():
    table = {
        "; a||; b|;|; c|||go: ; d": ["b", "", "c"],
        "; a|x: nop|go: ; b|  ; c||  ; d| nop| ; e": ["b", "c", "d"],
        "go: nop ; a| ; b|; c": ["a", "b"],
        "go:|; a": ["a"],
        "; a|other:|go:": ["a"],
        "; a|other:|; b|go:": ["b"],
        " nop|/* a|b */|go:": ["a", "b */"],
        "go:": [],
    }
    check(lambda text: [line.strip() for line in header_of(*split(text))], table)


def test_which_registers_a_header_takes():
    def inputs(text):
        return read_contract(*split(f"; clobbers: none|{text}|go:")).inputs

    table = {
        "; in: b zero if none": "b",
        "; in: b, a count": "b",
        "; in: b, a, c": "a b c",
        "; in: b a": "a b",
        "; in: a value in a table": "a",
        "; in: the value in a table": "",
        "; in: b  count  c = port": "b c",
        "; in: b  c = port": "b",
        "; in: b  from  c": "b",
        "; in: b count  c": "b c",
        "; in: b  count, a limit": "b",
        "; in: b count, a limit": "a b",
        "; in: b count and c port": "b",
        "; in: b  x|;      c  y": "b c",
        "; in: b x|;      c y": "b c",
        "; in: b x|;       c y": "b",
        "; in: b x|;  c y": "b c",
        "; in: b x|; c y": "b",
        "; in: b x|; c = y": "b c",
        "; in:|;        c y": "c",
        "; in: b x|; note|;     c y": "b",
        "; in: b x|; note, c|; out: e": "b",
        "; in: b|; note|; in: c": "c",
        "; in: b|; in: c": "b c",
        "; in: b x|;           more, c": "b c",
        "; in: b the entry: c": "b",
        "; in: b, entry: c": "b c",
        "; in: shadow registers": "af' bc' de' hl'",
        "; in: d'": "de'",
    }
    check(inputs, {text: parts_named(*names.split()) for text, names in table.items()})


def test_a_label_has_a_contract_only_on_a_line_that_its_file_has():
    program = Program(b"", sources={"a": ["go: ; clobbers: b"]})
    spans = None, Span("a", 0), Span("a", 1), Span("a", 2)
    found = [contract_of(program, Label("go", 0, 0, span)) for span in spans]
    assert [each and each.changes for each in found] == [None, None, {"b"}, None]
