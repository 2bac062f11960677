"""A view of a made-up machine."""

from unittest.mock import MagicMock, Mock

import pytest

from msxbench.viewer import paint
from msxbench.viewer.panels import video
from msxbench.viewer.panels.view import View


@pytest.fixture
def view(monkeypatch):
    monkeypatch.setattr(video, "screen_parts", MagicMock())
    monkeypatch.setattr(paint, "draw_scaled", Mock())
    view = View(MagicMock(first_frame=0), Mock())
    view.is_stopped = True
    view.session.machine.board.vdp = Mock(lines=192, layout=Mock(bitmap=False, width=256))
    return view


@pytest.fixture
def vdp(view):
    vdp = view.session.machine.board.vdp
    vdp.layout.configure_mock(sprite_height=8, sprite_attribute_table=0x1B00, name_table=0x1800)
    return vdp
