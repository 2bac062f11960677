"""Diagnostics, hover, hints, and the results of `check` and `profile`."""

import pytest

from msxbench.cli import main
from msxbench.lsp.transport import cancelled_in, deliver
from tests.lsp.editing import Editing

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


def test_a_request_that_is_cancelled_while_it_waits_is_not_worked_on(game):
    request = b'{"jsonrpc": "2.0", "id": 7, "method": "workspace/symbol", "params": {"query": ""}}'
    cancel = b'{"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": 7}}'
    deliver(game.server.protocol, request, cancelled_in([request, cancel, None]))
    assert game.received[-1]["error"]["code"] == -32800


def test_a_change_on_disk_is_seen(game):
    (game.folder / "main.asm").write_text(GAME.replace("WIDTH", "BREADTH"))
    game.server.use_pause()
    game.server.catch_up()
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
    editing.server.use_pause()
    editing.server.catch_up()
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


def test_hover_on_a_label(game):
    text = game.hover("main.asm", "call w|ork")
    assert "work = $4010 (16400)" in text
    assert "routine, 5 bytes, bank 0" in text
    assert text.endswith("```\nCounts down.\nclobbers: b\n```")


def test_hover_gives_the_mappers_bank(tmp_path):
    source = ' cartridge far, "ascii16"\n jp far\n bank 3,0x8000\nfar: ret\n'
    editing = Editing(tmp_path, {"a.asm": source}).open("a.asm")
    assert editing.errors("a.asm") == []
    assert "bank 3 (16 KB), at $C000 in the file" in editing.hover("a.asm", "jp f|ar")


def test_hover_on_the_bios(game):
    assert "**CHPUT**" in game.hover("work.asm", "jp CH|PUT")
    by_number = game.hover("work.asm", "0x0|05C")
    assert "**LDIRVM**" in by_number
    assert "clobbers: af" in by_number
    assert "BIOS" not in game.hover("work.asm", "WI|DTH")


def test_hover_on_an_instruction(game):
    """Zilog gives 7 and 13/8 T-states, and an MSX adds one to each."""
    text = game.hover("work.asm", "a|dc")
    assert "`CE A2`, 2 bytes" in text
    assert "8 MSX cycles\n\nChanges flags S Z H P/V N C; reads C" in text
    assert "14 MSX cycles if taken, 9 if not\n\nChanges no flags" in game.hover("work.asm", "d|jnz")
    assert game.hover("work.asm", "Cou|nts") is None


def test_hints_work_beside_an_error(game):
    game.replace("work.asm", "jp CHPUT", "jp CHPUT\n oops a")
    span = {"start": {"line": 4, "character": 0}, "end": {"line": 11, "character": 0}}
    hints = game.about("inlayHint", "work.asm", range=span)
    assert [(hint["position"]["line"] + 1, hint["label"]) for hint in hints] == [
        *[(5, "8"), (5, "5 bytes, 33/28 cycles"), (6, "14/9"), (7, "11"), (9, "5"), (10, "5")],
        *[(12, "10"), (12, "10 bytes, 47 cycles")],
    ]


def test_the_last_profile_follows_its_routine(game):
    assert game.about("codeLens", "work.asm") == []
    assert main(["profile", str(game.folder / "main.asm"), "--frames", "20"]) == 0
    game.replace("work.asm", "; Counts", "\n\n; Counts")
    [lens] = game.about("codeLens", "work.asm")
    assert lens["range"]["start"]["line"] == 6
    # 8 + 99 * 14 + 9 + 11 cycles, of a frame's 59,736
    assert lens["command"]["title"].startswith(("2.4% of the frame", "2.3% of the frame"))


@pytest.mark.slow
def test_findings_stay_until_their_line_is_edited(tmp_path):
    files = {"main.asm": GAME, "work.asm": WORK.replace("ld b,100", "ld (work),a")}
    editing = Editing(tmp_path, files).open("work.asm")
    assert main(["check", str(tmp_path / "main.asm"), "--frames", "5"]) == 1
    editing.server.use_pause()
    editing.replace("work.asm", "; Counts", "\n; Counts")
    found = [(d["range"]["start"]["line"], d["code"]) for d in editing.diagnostics["work.asm"]]
    assert (5, "rom-write") in found
    editing.replace("work.asm", "ld (work),a", "ld b,1")
    assert "rom-write" not in [each["code"] for each in editing.diagnostics["work.asm"]]


@pytest.mark.parametrize(
    ("frame", "number", "code"),
    [
        ("a message has no Content-Length header", None, -32700),
        (b'{"id": 7, "method": ', 7, -32700),
        (b"\xff", None, -32700),
        (b"[]", None, -32600),
        (b'{"id": "x", "method": "shutdown"}', "x", -32600),
        (b'{"jsonrpc": "2.0", "id": 7, "method": 5}', 7, -32600),
        (b'{"jsonrpc": "2.0", "id": [], "method": "shutdown"}', None, -32600),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "dance"}', 7, -32601),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "textDocument/hover"}', 7, -32602),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "textDocument/hover", "params": 1}', 7, -32602),
    ],
)
def test_a_malformed_message_is_answered_and_the_server_goes_on(game, frame, number, code):
    deliver(game.server.protocol, frame)
    assert (game.received[-1]["id"], game.received[-1]["error"]["code"]) == (number, code)
    assert game.definition("work.asm", "CH|PUT") == ["main.asm:1:1"]
