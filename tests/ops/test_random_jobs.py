"""Seeded property test: whatever the shape, type, layout, spacing and channels, the result is in bounds."""

import numpy as np
import pytest

from support.accuracy import check
from support.jobs import BOUNDARIES, EVERY_CHANNEL, IN_SPACE, OPERATIONS, required
from support.volumes import scene

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def random_volume(random):
    shape = random.permutation(
        [random.integers(8, 41), random.integers(1, 25), random.choice([1, 2, 5, 8, 13])]
    )
    values = np.clip(8 * scene(shape, random.integers(1000)) + 30, 0, 127)
    return values.astype(random.choice(["<", ">"]) + random.choice(TYPES), order=random.choice(["C", "F"]))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_random_job_is_in_bounds(daemon, operation, seed):
    random = np.random.default_rng([seed, OPERATIONS.index(operation)])
    volume = random_volume(random)
    parameters = required(operation, volume) | {"units": "physical"}
    parameters |= {name: round(random.uniform(0.5, 2.5), 3) for name in ("dx", "dy", "dz")}
    if operation in IN_SPACE:
        parameters |= {"boundary": random.choice(BOUNDARIES), "pad": int(random.integers(1, 9))}
    if operation in EVERY_CHANNEL:
        channels = random.permutation(EVERY_CHANNEL[operation].split(","))
        parameters["outputs"] = ",".join(channels[: random.integers(1, 5)])
    check(daemon, operation, volume, **parameters)
