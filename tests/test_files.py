"""The folders in which slow results are kept."""

import os

import pytest

from msxbench.files import trim_cache


@pytest.mark.parametrize(("count", "first_kept"), [(8, 0), (9, 3), (20, 14)])
def test_a_cache_with_too_many_files_keeps_the_newest(tmp_path, count, first_kept):
    for second in range(count):
        (tmp_path / str(second)).touch()
        os.utime(tmp_path / str(second), (second, second))
    trim_cache(tmp_path, most_files=8)
    assert sorted(int(file.name) for file in tmp_path.iterdir()) == list(range(first_kept, count))
