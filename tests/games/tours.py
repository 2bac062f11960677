"""A short visit to every part of each game, from switching on to a second game. It cheats."""


def _towards(gap):
    return {"left"} if gap < -1 else {"right"} if gap > 1 else set()


def _shooter(machine):
    """Starts at the last waves of the hardest round, with single shots, and then stands still."""
    memory, symbols = machine.memory, machine.program.symbols
    if machine.frame == 70:
        memory["wave_offset"], memory["reload_frames"] = 4 * symbols["Wave"], 30
    if machine.frame < 70 or memory["wave"] > 5:
        return {"right"} if machine.frame == 30 else set()
    memory["ship_shield"] = 2
    enemies = memory.read("enemies", 6 * symbols["Enemy"])
    kinds, xs = enemies[:: symbols["Enemy"]], enemies[1 :: symbols["Enemy"]]
    target = xs[kinds.index(max(kinds))] if memory["wave"] in (3, 5) else 88
    return _towards(target - memory["ship_x"]) | {"down"}


def _breakout(machine):
    """Clears a wall that counts as ten blocks, and then keeps to the left."""
    memory = machine.memory
    if machine.frame < 70:
        return set()
    if memory["wall"] > 1:
        memory["balls"] = min(memory["balls"], 2)
        return {"left"}
    if memory["blocks_left"] == 0:  # the next wall has gaps, in which no old block may stand
        symbols, cells = (
            machine.program.symbols,
            memory.read("cells", machine.program.extents["cells"].size),
        )
        first_block, empty = symbols["CELL_BLOCK"], symbols["CELL_EMPTY"]
        memory["cells"] = bytes(empty if cell >= first_block else cell for cell in cells)
    memory["blocks_left"] = min(memory["blocks_left"], 10)
    return _towards(memory["ball_x"] - memory["paddle_x"] - 2)


def _turtle(machine):
    """Skips to the beach at level 1, waits beside the fullest road, and then walks into it."""
    memory = machine.memory
    if machine.frame == 100:
        memory["turtle_y"] = 6
    if machine.frame == 200:
        memory["cow_count"], memory["tiger_count"] = 30, 10
    return {"up"} if machine.frame < 200 or machine.frame > 1000 else set()


TOURS = {"shooter": (_shooter, 3200), "breakout": (_breakout, 3200), "turtle": (_turtle, 1600)}


def tour(machine, game):
    """Sets the keys before each frame, which the caller then runs."""
    steer, frames = TOURS[game]
    while machine.frame < frames:
        is_playing_turtle = game == "turtle" and machine.frame > 50 and machine.memory["state"] < 3
        fire = machine.frame >= 40 and machine.frame % 2 and not is_playing_turtle
        machine.held = steer(machine) | ({"space"} if fire else set())
        yield
