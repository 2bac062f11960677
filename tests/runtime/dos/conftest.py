import pytest

from tests.runtime.dos.rig import started


@pytest.fixture(scope="session")
def dos_and_its_start():
    dos = started("msx2")
    return dos, dos.m.snapshot()


@pytest.fixture
def dos(dos_and_its_start):
    dos, start = dos_and_its_start
    dos.m.restore(start)
    return dos
