"""Diagnostics, as files are opened, edited, saved and changed behind the editor's back."""

import pytest

from msxbench.lsp import programs
from tests.lsp.editing import Editing, Refused, opened, span

GAME = """\
CHPUT   equ 0x00A2
WIDTH   equ 162
        org 0x4000
        db "AB"
        dw start
        ds 12
        include "work.asm"
start:  ei
        halt
        call work
        jr start
"""
WORK = """\
; Not about work.

; Counts down.
; clobbers: b
work:   ld b,100
.loop   djnz .loop
        ret
        macro twice
        inc a
        inc a
        endm
say:    twice
        adc a,WIDTH
        call 0x005C
        jp CHPUT
"""


@pytest.fixture
def game(tmp_path):
    return Editing(tmp_path, {"main.asm": GAME, "work.asm": WORK}).open("work.asm")


def test_errors_come_and_go_with_unsaved_edits(game):
    assert game.diagnostics == {"work.asm": []}
    game.replace("work.asm", "work:", "wrok:")
    [error] = game.diagnostics["main.asm"]
    assert error["message"].startswith("unknown symbol 'work'")
    assert error["range"] == {
        "start": {"line": 9, "character": 13},
        "end": {"line": 9, "character": 17},
    }
    game.tell("didClose", "work.asm")
    assert game.diagnostics["main.asm"] == []
    assert sorted(path.name for path in game.folder.iterdir()) == [".git", "main.asm", "work.asm"]


def test_a_change_on_disk_is_seen(game):
    (game.folder / "main.asm").write_text(GAME.replace("WIDTH", "BREADTH"))
    game.pause()
    assert [line for line, _ in game.errors("work.asm")] == [13]


def test_a_typo_does_not_change_the_dialect(tmp_path):
    source = ' fname "a.rom"\nOne:\n.lp: jp one\n'
    editing = Editing(tmp_path, {"a.asm": source}).open("a.asm")
    editing.replace("a.asm", "fname", "fnam")
    editing.server.use_pause()
    assert editing.definition("a.asm", "jp o|ne") == ["a.asm:2:1"]


def test_a_broken_project_file_is_a_diagnostic_until_it_is_mended(tmp_path):
    editing = Editing(tmp_path, {"a.asm": " nop\n", "msxbench.toml": "source = "}).open("a.asm")
    assert any(editing.diagnostics.values())
    (tmp_path / "msxbench.toml").write_text('source = "a.asm"\n')
    editing.pause()
    assert not any(editing.diagnostics.values())


def test_no_step_is_run_and_no_output_written(tmp_path):
    project = 'source = "a.asm"\n[[steps]]\nrun = "echo > made.asm"\noutputs = ["made.asm"]\n'
    files = {"a.asm": ' output "a.rom"\n include "made.asm"\n', "msxbench.toml": project}
    [(line, message)] = Editing(tmp_path, files).open("a.asm").errors("a.asm")
    assert line == 2
    assert "run 'msxbench build' once" in message
    assert {path.name for path in tmp_path.iterdir()} == {".git", *files}


def test_columns_count_utf_16_and_a_form_feed_ends_no_line(tmp_path):
    source = '; \f \x85\r\nend_: db "😀é",end_&1\r\n'
    editing = Editing(tmp_path, {"a.asm": source}).open("a.asm")
    assert editing.references("a.asm", "e|nd_:") == ["a.asm:2:16"]
    editing.replace("a.asm", "&1", "&none")
    assert editing.diagnostics["a.asm"][0]["range"]["start"] == {"line": 1, "character": 20}


def test_a_shift_jis_string_keeps_its_bytes(tmp_path):
    source = 'text: db "日本",size\nsize equ $-text\n'
    editing = Editing(tmp_path, {"a.asm": source.encode("cp932")}).open("a.asm", source)
    assert "size = $0005 (5)" in editing.hover("a.asm", '",s|ize')
    assert editing.renamed("a.asm", "s|ize equ", "n") == {"a.asm": source.replace("size", "n")}


def published(editing):
    """The file, the version and the number of diagnostics of each message since the last call."""
    found = [m["params"] for m in editing.received if "diagnostics" in m.get("params", {})]
    editing.received.clear()
    return [(editing.name(p["uri"]), p.get("version"), len(p["diagnostics"])) for p in found]


def test_the_edited_file_is_always_published_and_others_when_they_change(game):
    assert published(game) == [("work.asm", 1, 0)]
    game.replace("work.asm", "work:", "wrok:")
    assert published(game) == [("work.asm", 2, 0), ("main.asm", None, 1)]
    game.replace("work.asm", "100", "99")
    assert published(game) == [("work.asm", 2, 0)]
    game.pause()
    assert published(game) == []
    game.save("work.asm")
    assert published(game) == [("work.asm", 2, 0)]


def test_an_error_in_a_macro_names_each_use_once(tmp_path):
    source = " macro put\n db none\n endm\n macro both\n put\n endm\n  both \n"
    editing = opened(tmp_path, source)
    uri = (tmp_path / "a.asm").as_uri()
    [error] = editing.diagnostics["a.asm"]
    assert error == {
        "range": span(1, 4, 8),
        "message": "unknown symbol 'none'",
        "severity": 1,
        "source": "msxbench",
        "relatedInformation": [
            {"location": {"uri": uri, "range": span(4, 1, 4)}, "message": "in macro 'put'"},
            {"location": {"uri": uri, "range": span(6, 2, 6)}, "message": "in macro 'both'"},
        ],
    }


def test_a_warning_has_its_name_as_its_code(tmp_path):
    [warning] = opened(tmp_path, " db 300\n", "sjasmplus").diagnostics["a.asm"]
    assert (warning["severity"], warning["code"]) == (2, "truncated")
    assert "relatedInformation" not in warning


def test_the_note_on_the_dialect_goes_with_the_first_error(tmp_path):
    source = " device zxspectrum48\n db 300\n db one\n db two\n"
    editing = Editing(tmp_path, {"a.asm": source}).open("a.asm")
    found = [(line, "sjasmplus" in message) for line, message in editing.errors("a.asm")]
    assert sorted(found) == [(2, False), (3, True), (4, False)]


def test_only_a_missing_file_of_a_project_with_steps_gets_the_hint(tmp_path):
    editing = opened(tmp_path, ' include "made.asm"\n')
    assert "step" not in editing.errors("a.asm")[0][1]


def test_a_problem_with_no_line_is_shown_on_the_first(tmp_path):
    editing = opened(tmp_path, "  nop \n ret\n", "nonesuch")
    [(name, [error])] = [each for each in editing.diagnostics.items() if each[1]]
    assert "nonesuch" in error["message"]
    assert (name, error["range"]) == ("a.asm", span(0, 2, 5))
    assert "5 MSX cycles" in editing.hover("a.asm", "n|op")  # as our own dialect reads it
    editing.tell("didClose", "a.asm")
    assert not any(editing.diagnostics.values())


def test_a_text_that_is_no_file_or_is_not_open_is_left_alone(game):
    game.received.clear()
    item = {"uri": "untitled:1", "languageId": "asm", "version": 1, "text": "oops a"}
    game.send(method="textDocument/didOpen", params={"textDocument": item})
    game.tell("didChange", "main.asm", {"version": 2}, contentChanges=[{"text": ""}])
    game.tell("didSave", "main.asm")
    game.tell("didClose", "main.asm")
    assert game.received == []
    place = {"textDocument": {"uri": "untitled:1"}, "position": {"line": 0, "character": 0}}
    assert game.ask("textDocument/hover", **place) is None
    assert game.about("documentSymbol", "gone.asm") == []
    assert game.about("inlayHint", "gone.asm", range=span(0, 0, 0)) == []
    assert game.about("codeLens", "main.asm") == []
    assert game.at("completion", "main.asm", "call w|ork") == {"isIncomplete": False, "items": []}


def test_c_and_project_files_are_not_assembled(tmp_path):
    editing = opened(tmp_path, " nop\n", b_c="int x;\n").open("b.c").open("msxbench.toml")
    assert editing.diagnostics == {"a.asm": [], "b.c": [], "msxbench.toml": []}
    assert editing.hover("b.c", "i|nt") is None


def test_edits_replace_lines_or_the_whole_text(tmp_path):
    editing = opened(tmp_path, " nop\r ret\r\n di\n")
    document = editing.server.documents[tmp_path / "a.asm"]
    for change, lines in [
        ({"range": span(0, 2, 2, last_line=1), "text": "eg\n r"}, [" neg", " ret", " di", ""]),
        ({"range": span(2, 1, 99), "text": "ei"}, [" neg", " ret", " ei", ""]),
        ({"text": "a1:\r\na2:"}, ["a1:", "a2:"]),
        ({"range": span(2, 0, 0), "text": " nop"}, ["a1:", "a2: nop"]),
    ]:
        editing.tell("didChange", "a.asm", {"version": 2}, contentChanges=[change])
        assert document.lines == lines


def test_columns_count_in_the_encoding_that_the_client_has_chosen(tmp_path):
    can = {"general": {"positionEncodings": ["utf-32"]}}
    editing = Editing(tmp_path, {"a.asm": 'x: db "😀",x&1\n'}, can).open("a.asm")
    assert editing.references("a.asm", "|x:") == ["a.asm:1:11"]


def test_a_closed_file_in_another_encoding_is_not_renamed_in_the_dark(tmp_path):
    other = ' db "日本",size\n'.encode("cp932")
    editing = opened(tmp_path, 'size equ 1\n include "b.asm"\n', b_asm=other)
    with pytest.raises(Refused, match=r"^b.asm is not in UTF-8; open it, and rename again$"):
        editing.renamed("a.asm", "s|ize", "n")


def test_the_bytes_of_a_string_are_those_that_were_saved_last(tmp_path):
    editing = opened(tmp_path, 'x: db "é"\nsize equ $-x\n')
    assert "(2)" in editing.hover("a.asm", "s|ize")
    (tmp_path / "a.asm").write_bytes(editing.text("a.asm").encode("latin-1"))
    editing.tell("didSave", "a.asm")
    assert "(1)" in editing.hover("a.asm", "s|ize")


@pytest.fixture
def builds(monkeypatch):
    """The name of the source of each build."""
    names, build = [], programs.build
    monkeypatch.setattr(
        programs, "build", lambda given: names.append(given.assembler.source.name) or build(given)
    )
    return names


def test_only_the_program_of_an_edited_file_is_built_and_only_once(game, builds):
    (game.folder / "new.asm").write_text(" nop\n")
    game.open("main.asm").open("new.asm")
    assert builds == ["main.asm", "new.asm"]
    builds.clear()
    game.replace("work.asm", "100", "99")
    game.hover("work.asm", "dj|nz")
    game.pause()
    assert builds == ["main.asm"]


def test_a_failed_build_is_guessed_at_again_in_one_pause(game, builds):
    game.replace("work.asm", "100", "none")
    game.pause()
    game.pause()
    assert builds == ["main.asm"] * 2


def test_a_dialect_that_the_project_names_is_never_in_doubt(tmp_path, builds):
    opened(tmp_path, " db none\n").pause()
    assert builds == ["a.asm"]


def test_a_pause_finds_the_dialect_of_what_has_been_typed(tmp_path):
    editing = Editing(tmp_path, {"a.asm": " org 0\n nop\n"}).open("a.asm")
    editing.replace("a.asm", " org 0", ' fname "a.rom"\nOne: jp one')
    assert editing.errors("a.asm")
    editing.pause()
    assert editing.errors("a.asm") == []


def test_a_file_joins_and_leaves_a_program_with_its_include(tmp_path):
    files = {"main.asm": " org 0\nN equ 1\n nop\n", "part.asm": " db N\n"}
    editing = Editing(tmp_path, files).open("part.asm").open("main.asm")
    assert len(editing.errors("part.asm")) == 1
    editing.replace("main.asm", " nop", ' include "part.asm"')
    assert editing.errors("part.asm") == []
    editing.replace("main.asm", ' include "part.asm"', " nop")
    editing.save("main.asm")
    assert len(editing.errors("part.asm")) == 1


def test_a_file_alone_joins_a_program_that_has_come_to_include_it_on_disk(tmp_path):
    editing = Editing(tmp_path, {"part.asm": "part: db N\n"}).open("part.asm")
    (tmp_path / "main.asm").write_text(GAME.replace("WIDTH", "N").replace("work", "part"))
    editing.save("part.asm")
    assert editing.errors("part.asm") == []


def test_an_include_that_is_made_later_is_seen_in_a_pause(tmp_path):
    editing = opened(tmp_path, " nop\n")
    editing.replace("a.asm", " nop", ' include "b.asm"')
    (tmp_path / "b.asm").write_text(" nop\n")
    editing.pause()
    assert editing.errors("a.asm") == []


def test_opening_saving_and_renaming_look_at_the_disk_first(tmp_path):
    editing = opened(tmp_path, ' include "b.asm"\nx: db y\n', b_asm="")
    (tmp_path / "b.asm").write_text("y equ 1\n")
    editing.open("new.asm", " nop\n")
    assert editing.errors("a.asm") == []
    (tmp_path / "b.asm").write_text("\n")
    editing.save("new.asm")
    assert len(editing.errors("a.asm")) == 1
    (tmp_path / "b.asm").write_text("y equ x\n\n")
    assert editing.renamed("a.asm", "|x:", "w")["b.asm"] == "y equ w\n\n"


def test_a_file_that_has_never_been_saved_is_a_program_of_its_own(tmp_path):
    editing = Editing(tmp_path).open("new.asm", "x: jp x\n")
    assert editing.definition("new.asm", "jp |x") == ["new.asm:1:1"]
