"""The games keep to the hardware's rules, and their routines to their headers."""

import re
from collections import Counter
from pathlib import Path

import pytest

from msxbench import Machine
from msxbench.analysis.checks import Checker, check
from msxbench.errors import ContractError
from tests.games import invariants
from tests.games.rig import GAMES, build, build_with_bug, on_title, start_game
from tests.games.tours import tour

pytestmark = pytest.mark.parametrize("game", GAMES)

# Places in the main loops, which nothing returns from, and a jump to any routine at all.
NO_ROUTINES = {
    "start",
    "main",
    "title",
    "play",
    "game_over",
    "next_screen",
    "crossed",
    "jump_to_hl",
}
VISITS = {1, 2, 30, 300}


def headers(program):
    """For each label of code, the comment above it."""
    code = {placed.offset for placed in program.placed if placed.kind == "code"}
    found = {}
    for label in program.labels:
        if label.offset in code and "." not in label.name and label.name not in NO_ROUTINES:
            above = Path(label.span.path).read_text().splitlines()[: label.span.line - 1]
            found[label] = "\n".join(above).rpartition("\n\n")[2]
    return found


@pytest.mark.slow
def test_check_finds_nothing(game):
    assert check(Machine(build(game)), frames=900).findings == []


@pytest.mark.slow
def test_no_check_fails_on_a_tour(game):
    machine = Machine(build(game))
    with Checker(machine) as checker:
        machine.run_until("skip_frame")
        for _ in tour(machine, game):
            machine.run_frames(1)
        checker.assert_clean(notes=True)


def test_the_invariants_for_explore_hold_and_can_fail(game):
    name, variable, value = {
        "shooter": ("the_ship_is_in_the_field_with_at_most_five_lives", "ship_x", 178),
        "breakout": ("the_ball_is_never_inside_anything", "ball_x", 5),
        "turtle": ("no_two_animals_share_a_cell", "cow_count", 30),
    }[game]
    machine = on_title(build(game))
    start_game(machine)
    machine.run_frames(40)
    machine.tap("space")
    getattr(invariants, name)(machine)
    machine.memory[variable] = value
    with pytest.raises(AssertionError):
        getattr(invariants, name)(machine)


def test_every_routine_has_a_header(game):
    assert [
        label.name for label, text in headers(build(game)).items() if "clobbers:" not in text
    ] == []


def repeat_calls(program, game):
    """Make some of the game's own calls again, with contracts on and only the declared inputs.

    No frame may overrun meanwhile. Returns the labels of the routines that the game never called.
    """
    routines = {label.address: (label, text) for label, text in headers(program).items()}
    machine, twin = Machine(program), Machine(program, contracts=True)
    visits = Counter()

    def on_entry(address):
        visits[address] += 1
        if visits[address] == max(VISITS):
            watch.discard("cartridge", routines[address][0].offset)
        return visits[address] in VISITS

    with machine.board.watch.execute(on_entry) as watch:
        for label, _ in routines.values():
            watch.add("cartridge", label.offset)
        for _ in tour(machine, game):
            frame = machine.frame + 1
            while machine.advance(frame):
                label, text = routines[machine.registers.pc]
                inputs = re.split("; out:|; clobbers:", text.partition("; in:")[2])[0]
                names = re.findall(r"^;? +(\w\w?)  ", inputs, re.MULTILINE)
                twin.restore(machine.snapshot())
                if label.name in ("run_title", "wait_for_fire") and machine.frame > 40:
                    continue  # keys cannot change during a call, so it would wait for ever
                twin.hold("space")
                registers = {name: getattr(machine.registers, name) for name in names}
                twin.call(label.name, interrupts=True, **registers)
            if visits[program.symbols["skip_frame"]]:
                # Stricter than frame-overrun, which lets a game take its time with the display off.
                assert machine.board.cpu.halted, f"frame {machine.frame} overran"
    return [label for address, (label, _) in routines.items() if not visits[address]]


def test_every_routine_keeps_to_its_header_and_its_frame_on_a_tour(game):
    unvisited = repeat_calls(build(game), game)
    assert [label.name for label in unvisited if Path(label.span.path).parent.name == game] == []


def test_a_wrong_header_would_be_noticed(game, tmp_path):
    right, wrong = "; clobbers: af, bc, hl\nread_input:", "; clobbers: af, hl\nread_input:"
    with pytest.raises(ContractError, match="read_input"):
        repeat_calls(build_with_bug(tmp_path, game, "lib/input.asm", right, wrong), game)
