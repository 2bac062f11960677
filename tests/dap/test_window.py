import os
import subprocess

import pytest

from tests.dap.editor import Command, Editor
from tests.debugger.game import LINE
from tests.viewer.desktop import until, x_server


@pytest.mark.slow
@pytest.mark.needs("Xvfb", "xdotool")
def test_the_game_has_a_window_whose_keys_are_recorded(source):
    with x_server() as display:
        desktop = {"DISPLAY": display, "SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "dummy"}

        def xdotool(*words):
            command = ["xdotool", *words]
            return subprocess.run(
                command, env=os.environ | desktop, capture_output=True, text=True
            ).stdout.strip()

        editor = Editor(Command(source.parent, desktop))
        try:
            editor.start(source)
            window = until(lambda: xdotool("search", "--onlyvisible", "--class", "msxbench"))
            editor.break_at(source, LINE["move"], condition="[moves] == 5")
            editor("continue", threadId=1)
            xdotool("windowfocus", "--sync", window, "keydown", "Right")
            assert editor.event("stopped")["reason"] == "breakpoint"
            xdotool("keyup", "Right")
            moment = editor.value("cycles")
            assert editor.move("reverseContinue")["reason"] == "entry"
            assert editor.move("continue")["reason"] == "breakpoint"
            assert editor.value("cycles") == moment
            xdotool("key", "shift+F12")
            editor.event("terminated")
        finally:
            editor.link.close()
