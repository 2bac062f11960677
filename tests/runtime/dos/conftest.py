import pytest

from tests.runtime.dos.rig import started


@pytest.fixture
def dos():
    return started()
