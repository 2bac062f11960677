"""The `peer` fixture runs a test twice: with openMSX's answers as they were kept, and with openMSX.

After a change to such a test's script: KEEP_ANSWERS=1 python -m pytest -m slow tests/hardware
"""

import json
import lzma
import os
import re
import zlib
from pathlib import Path

import pytest

ANSWERS = Path(__file__).with_name("openmsx_answers")


@pytest.fixture(params=["kept", pytest.param("live", marks=pytest.mark.needs("openmsx"))])
def peer(request):
    """`peer(script, ask)` is what `ask()` gets from openMSX. It must be plain data."""
    name = re.sub(r"\W+", "-", re.sub(r"^test_|\b(kept|live)\b", "", request.node.name))
    path = ANSWERS / f"{name.strip('-')}.json.xz"

    def answer(script, ask):
        checksum = zlib.crc32(script.encode())
        if request.param == "live":
            answers = ask()
            if os.environ.get("KEEP_ANSWERS"):
                path.write_bytes(lzma.compress(json.dumps([checksum, answers]).encode()))
            return answers
        if os.environ.get("VDP_SEED") or os.environ.get("HYPOTHESIS_PROFILE") == "thorough":
            pytest.skip("answers are kept only for the usual scripts")
        kept_for, answers = json.loads(lzma.decompress(path.read_bytes()))
        assert kept_for == checksum, __doc__
        return answers

    return answer
