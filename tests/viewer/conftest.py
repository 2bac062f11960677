from unittest.mock import Mock

import numpy as np
import pytest

from msxbench.viewer import paint
from msxbench.viewer.display import Pacer, has_display
from tests.render.data_book import TMS, registers, vdp_with
from tests.viewer.desktop import App, x_server
from tests.viewer.games import write_game
from tests.viewer.grid import GridFont


@pytest.fixture(scope="module")
def display():
    with x_server() as name:
        yield name


@pytest.fixture
def start(display, tmp_path):
    """Starts a command on the test game, which is game.asm in `tmp_path`."""
    write_game(tmp_path)
    return lambda command, *words, **environment: App(
        display, tmp_path, command, "game.asm", *words, **environment
    )


@pytest.fixture
def unseen_display(tmp_path, monkeypatch):
    """On which the loop waits neither for the clock nor for a sound device."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Pacer, "wait", lambda *_: True)
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr("msxbench.viewer.window.Speaker", lambda: Mock(pace=1))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    assert has_display()


@pytest.fixture
def font(monkeypatch):
    """Stands in for every font. `asked` has the size, the least and the most that were wanted."""
    font = GridFont()
    font.asked = Mock(return_value=font)
    monkeypatch.setattr(paint, "font_near", font.asked)
    return font


@pytest.fixture
def drawn(font):
    """Gets each text that is drawn, with its place and colour."""
    return font.texts


@pytest.fixture
def machine():
    """Stands in for an MSX1 that shows a white picture in a blue border."""
    vdp = vdp_with(TMS, registers("graphic 1", TMS, r7=4), b"")
    vdp.hz, vdp.line_at = 50, lambda _: 7
    machine = Mock(cycles=0, frame=0, board=Mock(vdp=vdp), specification=Mock(most_lines=192))
    machine.program.name = "game.rom"
    machine.screen.return_value = np.full((192, 256, 3), 255, np.uint8)
    return machine
