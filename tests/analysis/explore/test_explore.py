"""The explorer finds what is hidden behind keys, and its replays show it."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from msxbench import Machine
from msxbench.analysis.explore import search
from msxbench.analysis.explore.holds import NO_KEYS, Hold
from msxbench.analysis.explore.jobs import SearchJob, Worker
from msxbench.analysis.explore.player import CheckedPlayer, Game
from msxbench.analysis.explore.shrink import Shrinker
from msxbench.analysis.explore.spelling import Spell
from msxbench.cli import main
from msxbench.replay import Replay
from tests.analysis.explore import secrets
from tests.sources import cartridge, lines

IS_THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"
FIVE_KEYS = ["f4", "joy1-b", "q", "q", "num-7"]
KEYS = FIVE_KEYS if IS_THOROUGH else FIVE_KEYS[1:4]
ONLY_THOROUGH = pytest.mark.skipif(not IS_THOROUGH, reason="needs HYPOTHESIS_PROFILE=thorough")
WORD = "xyzzy" if IS_THOROUGH else "xzz"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def with_a_thread_for_a_process(request, monkeypatch):
    """Starting a process takes longer than these searches do. One test still starts one."""

    def pool(jobs, start):
        monkeypatch.setattr(search, "do_in_worker", Worker(*start.args).do)
        return ThreadPoolExecutor(1)

    if "sound_game" not in request.node.name:
        monkeypatch.setattr(search, "make_pool", pool)


def explore(program, tmp_path, *arguments):
    (tmp_path / "game.rom").write_bytes(program.data)
    return main(["explore", "game.rom", "--jobs", "1", "-o", "out.replay", *arguments])


def presses():
    return [key for keys in Replay.read("out.replay").changes.values() for key in keys]


@pytest.mark.parametrize(
    ("program", "keys", "name"),
    [
        (secrets.by_branches(KEYS), KEYS, "di-halt"),
        pytest.param(
            secrets.by_table(KEYS, "ld (again),a"), KEYS, "rom-write", marks=pytest.mark.slow
        ),
        pytest.param(secrets.by_flag(KEYS, "jp 0c800h"), KEYS, "runaway", marks=pytest.mark.slow),
        pytest.param(secrets.by_pointer(WORD), list(WORD), "runaway", marks=pytest.mark.slow),
        pytest.param(secrets.by_history(FIVE_KEYS), FIVE_KEYS, "di-halt", marks=ONLY_THOROUGH),
    ],
    ids=["branches", "table", "flag", "pointer", "history"],
)
def test_a_crash_behind_several_keys_is_found_in_a_bare_rom(program, keys, name, tmp_path, capsys):
    assert explore(program, tmp_path, "--seconds", "60") == 1
    said = capsys.readouterr().out.partition("\n  after ")[0]
    assert f"[{name}]" in said
    assert presses() == keys
    assert Replay.read("out.replay").length < 60
    assert main(["check", "game.rom", "--replay", "out.replay"]) == 1
    assert said in capsys.readouterr().out


@pytest.mark.parametrize(
    ("reading", "table"),
    [
        ("call 9fh | ld hl,last+3 | ld de,last+4 | ld bc,4 | lddr | ld (de),a", '"olleh"'),
        ("ld hl,last | key: | call 9fh | ld (hl),a | inc l | cp 13 | jr nz,key", '"hello"'),
    ],
    ids=["compared from its end", "compared on Return"],
)
def test_a_password_is_spelt_letter_by_letter(reading, table):
    source = f"""again: | {reading} | ld hl,last | ld de,table | ld b,5
        more: | ld a,(de) | cp (hl) | jr nz,again | inc hl | inc de | djnz more | di | halt
        table: | db {table} | ram | last: | ds 256 | endram"""
    worker, words = Worker(Game(cartridge(lines(source)))), set()
    tasks = [Spell(tuple("abehlmoz"), letters=6, tap_frames=3)]
    for task in tasks:
        spelt = worker.do(SearchJob(None, (Hold(NO_KEYS, 30),), task)).result
        words |= {"".join(task.word(key, 1)) for key in spelt.suspects}
        tasks += spelt.sequels
    assert "hello" in words


def test_a_sound_game_has_nothing_to_find(tmp_path, capsys):
    main(["new", "game"])
    arguments = [
        "game",
        "--seconds",
        "0.5",
        "--jobs",
        "1",
        "--invariants",
        "game/tests/invariants.py",
    ]
    assert main(["explore", *arguments]) == 0
    assert "found nothing" in capsys.readouterr().out
    assert not list(tmp_path.glob("*.replay"))


@pytest.mark.slow
def test_a_broken_invariant_is_traced_to_the_line_that_broke_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(search, "SHRINKING", 0.1)
    main(["new", "game"])
    source = tmp_path / "game" / "basket.asm"
    source.write_text(source.read_text().replace("ret nc", "ret"))
    arguments = [
        "game",
        "--seconds",
        "60",
        "--jobs",
        "1",
        "--invariants",
        "game/tests/invariants.py",
    ]
    assert main(["explore", *arguments, "-o", "out.replay"]) == 1
    said = capsys.readouterr().out
    assert "'the_basket_is_on_the_screen' is broken" in said
    assert "basket_x was set to 253 at move_basket" in said
    machine, replay = Machine("game"), Replay.read("out.replay")
    machine.play(replay)
    machine.run_frames(replay.length)
    assert machine.memory["basket_x"] == 253


def test_an_invariant_that_is_never_true_is_reported(tmp_path, capsys):
    (tmp_path / "rules.py").write_text("def never(m):\n    return False\n")
    program = secrets.by_branches(["a"], "jr again")
    assert explore(program, tmp_path, "--seconds", "0.1", "--invariants", "rules.py") == 1
    assert "'never' was never true" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def rule(m):\n    return m.memory['lifes']\n", "rules.py:2: error: unknown symbol"),
        ("x = 1\ndef rule(m)\n", "rules.py:2: error: SyntaxError"),
        ("def _helper(m): pass\n", "has no invariant"),
    ],
)
def test_a_faulty_file_of_invariants_is_named(text, message, tmp_path, capsys):
    (tmp_path / "rules.py").write_text(text)
    assert explore(secrets.by_branches(KEYS), tmp_path, "--invariants", "rules.py") == 1
    assert message in capsys.readouterr().err


def test_the_replay_never_overwrites_the_game(tmp_path):
    program = secrets.by_branches(KEYS)
    assert explore(program, tmp_path, "-o", "game.rom") == 2
    assert (tmp_path / "game.rom").read_bytes() == program.data


@pytest.mark.slow
def test_shrinking_drops_the_keys_and_frames_that_do_not_matter():
    player = CheckedPlayer(Game(secrets.by_table(["a", "b"])))
    names = ["", "x", "a", "", "z space", "", "left", "a", "a f1", "", "", "a", "", "b", "c", ""]
    holds = tuple(Hold(frozenset(name.split()), 17) for name in names)
    for hold in holds:
        player.play(hold)
    shrinker = Shrinker(player, holds, player.faults[0])
    shrinker.run(60)
    assert [set(hold.keys) for hold in shrinker.holds if hold.keys] == [{"a"}, {"b"}]
    assert sum(hold.frames for hold in shrinker.holds) < 12


def test_invariants_that_exit_are_no_success(tmp_path, capsys):
    (tmp_path / "rules.py").write_text("import sys\nsys.exit(0)")
    assert explore(cartridge(" jr $"), tmp_path, "--invariants", "rules.py") == 1
    assert "rules.py:2: error: SystemExit" in capsys.readouterr().err
