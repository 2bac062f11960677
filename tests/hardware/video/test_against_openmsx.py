"""The same port accesses at the same cycles give what they give on openMSX."""

import pytest

from tests.hardware.video import cases
from tests.hardware.video.cases import SELF_CONTAINED, SPRITE_TABLES
from tests.hardware.video.rig import (
    CONTROL,
    DATA,
    HMMC,
    HMMM,
    HMMV,
    INDIRECT,
    LINE,
    LINE_COMMAND,
    LMCM,
    LMMC,
    LMMM,
    LMMV,
    PALETTE,
    SCREENS,
    SRCH,
    STOP,
    Script,
)

MSX1_SCREENS = [("msx1", screen) for screen in "0123"]
ALL_SCREENS = MSX1_SCREENS + [("msx2", screen) for screen in SCREENS]
SPRITE_SCREENS = [("msx1", "2"), ("msx2", "1"), ("msx2", "4"), ("msx2", "5"), ("msx2", "8")]


def start(rng, model, screen, hz=60):
    script = Script(model, hz)
    script.screen(screen)
    script.finish_frame()
    script.poke(0, rng.randbytes(0x4000 if model == "msx1" else 0x20000))
    return script


def sprite_status(script):
    for register in (3, 4, 6, 0, 5) if script.model == "msx2" else (0,):
        script.status(register)


@pytest.mark.parametrize(("model", "screen"), ALL_SCREENS)
def test_random_vram_gives_the_same_pixels_and_flags(model, screen, peer):
    rng = cases.generator(model, screen)
    script = start(rng, model, screen, hz=50 if screen == "1" else 60)
    for case in range(cases.count(4)):
        script.label = f"case {case}"
        script.screen(screen, sprites=case % 4)
        script.register(7, rng.randrange(256))
        if screen in SPRITE_TABLES:
            cases.place_sprites(rng, screen, script.poke)
        if case % 5 >= 3:  # tables anywhere, and folded
            for index in (2, 3, 4, 5, 6, 10, 11) if model == "msx2" else range(2, 7):
                script.register(index, rng.randrange(256) | rng.randrange(256))
        if model == "msx2":
            script.out(PALETTE, *rng.randbytes(32))
            script.register(8, rng.choice([0x08, 0x08, 0x28, 0x0A]))
            script.register(9, rng.choice([0x00, 0x80, 0x84]))
            script.register(12, rng.randrange(256))
            script.register(13, rng.choice([0x00, 0x10, 0x01]))
            script.register(18, rng.choice([0, rng.randrange(256)]))
            script.register(23, rng.choice([0, rng.randrange(256)]))
        script.wait(40 * LINE)
        sprite_status(script)
        script.finish_frame()
        script.compare_picture()
        sprite_status(script)
        script.wait(21 * LINE)
    script.check(peer)


def test_the_undocumented_modes_and_the_blank_screen(peer):
    rng = cases.generator("undocumented")
    script = start(rng, "msx1", "2")
    script.register(7, 0xF4)
    for r0, r1 in (2, 0xD0), (2, 0xC8), (0, 0xD8), (2, 0xD8), (2, 0x80), (2, 0x42), (0, 0xC0):
        script.label = f"R#0 {r0:X}h, R#1 {r1:X}h"
        script.register(0, r0)
        script.register(1, r1)
        script.finish_frame()
        script.compare_picture()
        script.status()
        script.compare_vram()
    script.check(peer)


@pytest.mark.parametrize(("model", "screen"), SPRITE_SCREENS)
def test_sprite_flags_at_any_moment_while_the_tables_change(model, screen, peer):
    rng = cases.generator("flags", model, screen)
    script = start(rng, model, screen)
    attributes, _, patterns = SPRITE_TABLES[screen]
    for case in range(cases.count(40)):
        script.label = f"case {case}"
        script.screen(screen, sprites=rng.randrange(4))
        if model == "msx2":
            script.register(8, rng.choice([0x08, 0x28]))
            script.register(23, rng.choice([0, rng.randrange(256)]))
        script.wait(2 * LINE)
        cases.place_sprites(rng, screen, script.poke)
        for _ in range(8):
            script.wait(rng.randrange(1, rng.choice([5, 60, 260]) * LINE))
            if rng.random() < 0.3:
                script.seek(rng.choice([attributes, patterns]) + rng.randrange(32))
                script.out(DATA, *rng.randbytes(8))
            else:
                sprite_status(script)
    script.check(peer)


@pytest.mark.parametrize("model", ["msx1", "msx2"])
def test_any_bytes_on_the_ports_leave_the_same_vram_and_registers(model, peer):
    rng = cases.generator("ports", model)
    script = start(rng, model, "2")
    for case in range(cases.count(30)):
        script.label = f"case {case}"
        if model == "msx2":
            script.register(0, rng.choice([0x02, 0x04, 0x06] if case % 2 else [0x06, 0x0A]))
            script.register(8, rng.choice([0x08] * 7 + [0x00]) if case % 2 else 0x08)
            script.register(45, rng.choice([0] * 7 + [0x40]))
            script.register(17, rng.choice([14, 0x8E, 20]))
            script.out(INDIRECT, rng.randrange(256))
        else:
            script.register(1, rng.choice([0x00, 0x80]))
        script.wait(2 * LINE)
        for _ in range(30):
            rng.choice(
                [
                    lambda: script.out(CONTROL, rng.choice([0x7F, 0x3F, rng.randrange(128)])),
                    lambda: script.seek(rng.randrange(8) << 14 | 0x3FFE, rng.random() < 0.5),
                    lambda: script.out(DATA, *rng.randbytes(3)),
                    lambda: script.read(DATA),
                ]
            )()
        script.read(DATA)
        script.compare_registers()
        if model == "msx2":
            script.register(0, 0x06)
            script.wait(2 * LINE)
            script.register(8, 0x08)
    script.compare_vram()
    script.check(peer)


def test_the_beam_raises_its_flags_and_interrupts_at_the_same_cycles(peer):
    rng = cases.generator("beam")
    script = start(rng, "msx2", "5")
    script.register(8, 0x0A)
    for case in range(cases.count(80)):
        script.label = f"case {case}"
        script.finish_frame()
        script.wait(rng.randrange(1, 20 * LINE))
        script.register(9, rng.choice([0x00, 0x02, 0x80, 0x82]))
        script.register(18, rng.choice([0, rng.randrange(0x80), rng.randrange(0x90, 256)]))
        script.wait(LINE)
        for _ in range(6):
            script.register(*rng.choice([(0, 0x06), (0, 0x16), (1, 0x40), (1, 0x60)]))
            script.register(rng.choice([19, 23]), rng.randrange(256))
            if case % 3 == 0:
                script.register(0, 0x06)
                script.register(0, 0x16)
                script.register(18, rng.randrange(16))
            for _ in range(rng.choice([1, 1, 40])):
                script.wait(rng.choice([20, 200, rng.randrange(1, 9 * LINE)]))
                script.compare_irq()
                # With the interrupt off, openMSX's FH does not follow R#18 until the next frame.
                script.status(rng.randrange(3) if case % 3 else rng.choice([0, 2]))
    script.check(peer)


@pytest.mark.parametrize("interrupt", [0x00, 0x10])
@pytest.mark.parametrize("screen", ["5", "80 columns"])
def test_the_line_flag_cycle_by_cycle(screen, interrupt, peer):
    script = Script("msx2")
    script.screen(screen)
    script.register(0, SCREENS[screen][0] | interrupt)
    for line in range(5):
        script.register(19, line)
        script.finish_frame()
        script.wait((69 + line) * LINE + line)
        for _ in range(120):
            script.wait(5)
            script.compare_irq()
            script.status(1)
            script.status(2)
    script.check(peer)


@pytest.mark.parametrize(("model", "screen"), [("msx1", "2"), ("msx2", "4"), ("msx2", "5")])
def test_changes_in_mid_frame_show_on_the_same_lines(model, screen, peer):
    rng = cases.generator("split", model, screen)
    script = start(rng, model, screen)
    attributes, _, patterns = SPRITE_TABLES[screen]

    def write(address, size):
        script.seek(address)
        for _ in range(4):
            script.out(DATA, *rng.randbytes(size))
            script.wait(rng.randrange(1, LINE))

    changes = [
        lambda: script.register(7, rng.randrange(256)),
        lambda: script.register(1, rng.choice([0x80, 0xC0, 0xC2, 0xC3])),
        lambda: script.register(2, rng.randrange(256) | 0x1F * (screen == "5")),
        lambda: script.register(6, rng.randrange(8)),
        lambda: write(attributes, 8),
        lambda: write(patterns, 100),
        lambda: write(rng.randrange(0x3000), 200),
    ]
    if model == "msx2":
        changes += [
            lambda: script.register(23, rng.randrange(256)),
            lambda: script.register(18, rng.randrange(16)),
            lambda: script.register(8, rng.choice([0x08, 0x0A])),
            lambda: script.out(PALETTE, *rng.randbytes(12)),
            lambda: script.register(0, rng.choice([0x04, 0x06, 0x08])),
        ]
    for case in range(cases.count(5)):
        script.label = f"case {case}"
        script.screen(screen, sprites=2)
        script.wait(66 * LINE)
        for _ in range(12):
            script.wait(rng.randrange(1, 12 * LINE))
            rng.choice(changes)()
        script.finish_frame()
        script.compare_picture()
    script.check(peer)


def after_command(script, code):
    script.compare_registers()
    script.status(7)
    if code in (SRCH, LINE_COMMAND):
        script.status(8)


@pytest.mark.parametrize("screen", "5678")
def test_random_commands_leave_the_same_vram_and_end_at_the_same_cycle(screen, peer):
    rng = cases.generator("commands", screen)
    script = start(rng, "msx2", screen)
    for case in range(cases.count(75)):
        tall = case % 50 == 49
        code, parameters = rng.choice(SELF_CONTAINED), cases.parameters(rng, tall)
        if code == LINE_COMMAND and rng.random() < 0.8:
            parameters["ny"] = rng.randrange(parameters["nx"] + 1)
        if code == LMMM:  # from absent expansion RAM, openMSX spills ones over the next pixel
            parameters["arg"] &= ~0x10
        script.label = f"case {case}: command {code} {parameters}"
        script.register(1, rng.choice([0x00, 0x40, 0x40]))
        script.register(8, rng.choice([0x08, 0x0A]))
        script.wait(rng.randrange(1, 2000))
        script.command(code, **parameters)
        small = parameters["ny"] * (parameters["nx"] or 512) < 300 and not tall
        script.wait_for_command(every=5 if small else 20000 if tall else 500)
        after_command(script, code)
        script.status(0)
        if case % 25 == 24:
            script.compare_vram()
    script.check(peer)


def test_commands_that_are_disturbed_in_mid_flight(peer):
    rng = cases.generator("disturbed")
    script = start(rng, "msx2", "5")

    def use_the_data_port():
        script.seek(rng.choice([0x7600, 0x1F000]))
        for _ in range(30):
            script.out(DATA, rng.randrange(256))
            script.wait(20)
        script.read(DATA)

    disturbances = [
        use_the_data_port,
        use_the_data_port,
        lambda: script.register(46, STOP),
        lambda: script.register(44, rng.randrange(256)),
        lambda: script.register(rng.choice([32, 34, 36, 38, 40, 42]), rng.randrange(41, 64)),
        lambda: script.register(8, rng.choice([0x08, 0x0A])),
        lambda: script.register(1, rng.choice([0x00, 0x40])),
    ]
    for case in range(cases.count(50)):
        code = rng.choice([LMMV, LMMM, HMMV, HMMM])
        script.label = f"case {case}: command {code}"
        script.command(code, sy=256, dx=rng.randrange(64), dy=512, nx=40, ny=12, color=case)
        script.wait(rng.randrange(1, 1500))
        rng.choice(disturbances)()
        script.wait_for_command(every=40)
        script.compare_registers()
        if case % 10 == 9:
            script.compare_vram()
    script.check(peer)


@pytest.mark.parametrize("screen", "5678")
def test_transfers_to_and_from_the_cpu(screen, peer):
    rng = cases.generator("transfers", screen)
    script = start(rng, "msx2", screen)
    for case in range(cases.count(30)):
        code, parameters = rng.choice([LMMC, HMMC, LMCM]), cases.parameters(rng)
        parameters |= {"nx": rng.randrange(1, 14), "ny": rng.randrange(1, 4)}
        script.label = f"case {case}: command {code} {parameters}"
        script.command(code, **parameters)
        script.register(17, 0x80 | 44)
        for _ in range(rng.choice([5, 40])):
            script.wait(30)
            script.status(2)
            if code == LMCM:
                script.status(7)
            else:
                script.out(INDIRECT, *rng.randbytes(rng.choice([1, 1, 4])))
        script.wait(30)
        script.status(2)
        script.compare_registers()
        script.register(46, STOP)
        if case % 10 == 9:
            script.compare_vram()
    script.check(peer)


def test_a_command_shows_as_far_as_it_has_got_when_the_beam_passes(peer):
    rng = cases.generator("race")
    script = start(rng, "msx2", "5")
    for code in HMMV, HMMM, LMMM:
        script.command(code, sy=256, dx=20, dy=0, nx=100, ny=200, color=0x35)
        for _ in range(3):
            script.finish_frame()
            script.compare_picture(lines_off=2)
        script.wait_for_command(every=5000)
        script.finish_frame()
    script.check(peer)


def test_the_vertical_retrace_flag_cycle_by_cycle(peer):
    script = Script("msx2")
    script.screen("5")
    for phase in range(8):
        script.finish_frame()
        script.wait(69 * LINE - 60 + phase)  # it drops one line before the picture starts
        for _ in range(15):
            script.status(2)
    script.check(peer)
