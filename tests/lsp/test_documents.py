"""Columns as the editor counts them, and text whose bytes are not UTF-8."""

from lsprotocol.types import Position, Range

from msxbench.lsp.documents import Document, Documents, same_column
from msxbench.lsp.names.index import Place

KANJI = 'db "\udc93\udcfa",x,x'  # 日 in Shift-JIS, as the assembler reads it


def documents_with(path, text):
    documents = Documents()
    documents[path] = Document(path, "uri", text, 1)
    return documents


def test_a_line_keeps_its_saved_bytes_while_it_is_not_edited(tmp_path):
    (path := tmp_path / "a.asm").write_bytes(b'db "\x93\xfa"\ndb "\xe9"\ndb "\xc3\xa9"\ndw "\xe9"')
    text = 'db "日"\ndb "\ndb "ü"\ndb "é"\nmore'
    assert Document(path, "uri", text, 1).source == text.replace("日", "\udc93\udcfa")


def test_a_column_is_found_again_in_another_decoding():
    assert [same_column(KANJI, at, 'db "日",x,x') for at in (0, 4, 8, 10)] == [0, 4, 7, 9]
    cases = {("éé", 2, "日"): 1, ("éx", 1, "x"): 0, ("éx", 1, "日本語"): 1, ("xx", 0, "xxx"): 0}
    assert {case: same_column(*case) for case in cases} == cases


def test_a_position_past_the_end_is_at_the_end(tmp_path):
    documents = documents_with(path := tmp_path / "a.asm", "one\n😀xy\nthree")
    cases = {(1, 2): (1, 1), (1, 99): (1, 3), (3, 0): (2, 5)}
    assert {at: documents.position(path, Position(*at)) for at in cases} == cases


def test_a_range_counts_in_the_text_that_the_editor_shows(tmp_path):
    documents = documents_with(path := tmp_path / "a.asm", 'db "😀",x,x')
    place = Place(path, 0, 8, 1)
    assert documents.range(place, [KANJI]) == Range(Position(0, 8), Position(0, 9))
    assert documents.range(place._replace(column=10), [KANJI]).start == Position(0, 10)
    assert documents.range(Place(path, 0, 7, 1), ['db "😀",x,x']).start == Position(0, 8)
    assert documents.range(Place(path, 1, 0, 0), [KANJI]) == Range(Position(1, 0), Position(1, 0))
    closed = place._replace(path=tmp_path / "b.asm")
    known = [
        documents.knows_column(at, [KANJI]) for at in (place, closed, closed._replace(column=4))
    ]
    assert known == [True, False, True]
