"""What the CPU's transform promises beyond each length's accuracy, which tests/unit/test_tiles.c checks."""

import pytest

from support.accuracy import check
from support.volumes import noise


@pytest.mark.parametrize("shape", [(47, 61, 75), (64, 64, 64), (3, 5, 40009)], ids=str)
def test_any_number_of_threads_gives_the_same_bytes(start_daemon, shape):
    volume = noise(shape)
    alone, shared = (start_daemon(engine="cpu", threads=threads) for threads in (1, 5))
    assert check(alone, "riesz", volume).body == shared.post("riesz", volume).ok().body


@pytest.mark.parametrize("shape", [(1, 1, 1048573), (1, 2**20, 1), (720720, 1, 1), (3, 65537, 2)], ids=str)
def test_lines_too_long_to_share_a_tile(daemon, shape):
    check(daemon, "riesz", noise(shape))
