from itertools import count

import pytest

from tests.folders import write


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Each call goes to a new folder called `game`, which has these files and no others."""
    numbers = count()

    def make(files, time=None):
        folder = tmp_path / str(next(numbers)) / "game"
        folder.mkdir(parents=True)
        monkeypatch.chdir(folder)
        write(files, time)
        return folder

    return make
