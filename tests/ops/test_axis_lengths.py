"""Every way that a transform can factor its length, on each axis in turn."""

import pytest

from support.accuracy import check
from support.volumes import noise, scene

# Sizes of real scans, powers and products of small and middling primes, large primes, and both sides of 1024.
LONG = [96, 109, 127, 128, 155, 182, 189, 192, 197, 218, 233, 240, 256, 289, 323, 343, 391, 509, 512, 625]
LONG += [729, 1000, 1021, 1024, 1031, 2048, 4099]
# Primes whose convolution is padded, alone and in blocks, and two large butterflies in a row.
LONG += [83, 166, 263, 629, 647, 961, 996, 1019]


@pytest.mark.parametrize("axis", "zyx")
@pytest.mark.parametrize("length", [*range(1, 71), *LONG])
def test_transforms_of_any_length(daemon, length, axis):
    shape = [3, 4] if length % 2 else [4, 3]
    shape.insert("zyx".index(axis), length)
    volume = noise(shape, length)
    check(daemon, "riesz", volume)
    check(daemon, "riesz", volume, boundary="mirror")
    check(daemon, "monogenic", volume, outputs="even,amplitude", boundary="periodic")
    check(daemon, "congruency", volume, scales=2, noise_k=0)
    check(daemon, "spectrum", volume)


@pytest.mark.parametrize("side", [64, 128, 192, 240, 256, 512])
def test_square_planes_that_have_kernels_of_their_own(daemon, side):
    volume = noise((3, side, side), side)
    check(daemon, "riesz", volume)
    check(daemon, "riesz", volume, boundary="mirror")
    check(daemon, "monogenic", volume, boundary="periodic")
    check(daemon, "congruency", volume, scales=3, noise_k=0)
    check(daemon, "whiten", volume)


@pytest.mark.parametrize("shape", [(6, 8, 512), (5, 300, 7), (300, 4, 6), (3, 128, 128)], ids=str)
def test_high_orders_under_the_mirror_keep_their_precision_on_long_axes(daemon, shape):
    for volume in (noise(shape), scene(shape)):
        check(daemon, "riesz", volume, boundary="mirror", outputs="x,y,xx,xxx,xxxx,yyyy,zzzz,xyzz")
