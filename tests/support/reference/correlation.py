"""The Fourier shell correlation."""

from itertools import pairwise

import numpy as np

from support.reference.frequencies import Transform
from support.reference.masks import mask_weights
from support.reference.radial import Shells


def downward_crossings(frequency, correlation, level):
    return [
        f0 + (f1 - f0) * (c0 - level) / (c0 - c1)
        for (f0, c0), (f1, c1) in pairwise(zip(frequency, correlation, strict=True))
        if c0 >= level > c1
    ]


def correlation_of(shells, one, two):
    divisor = np.sqrt(shells.mean(np.abs(one.F) ** 2) * shells.mean(np.abs(two.F) ** 2))
    return shells.mean((one.F * two.F.conj()).real) / np.where(divisor > 0, divisor, np.nan)


def random_turns(shape, seed):
    """Powers of i, from MurmurHash3's finaliser of each bin's place, and conjugate in opposite bins."""
    bits = np.arange(np.prod(shape), dtype=np.uint32).reshape(shape) + np.uint32(seed * 0x9E3779B9 % 2**32)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        bits = (bits ^ bits >> shift) * np.uint32(factor)
    turns = np.array([1, 1j, -1, -1j])[bits >> 30]
    return turns * np.roll(np.flip(turns), 1, (0, 1, 2)).conj()


def masked_columns(shells, halves, unmasked, weights, geometry):
    def correlation_under_mask(volumes):
        return correlation_of(shells, *(Transform(volume * weights, **geometry) for volume in volumes))

    width = halves[0].shell_width
    number = np.where(shells.frequency > 0, np.maximum(1, np.floor(shells.frequency / width + 0.5 + 1e-6)), 0)
    first = number[(unmasked < 0.8) & (number > 0)].min(initial=np.inf)
    beyond = halves[0].r / width >= first - 1e-6
    masked = correlation_under_mask(half.volume for half in halves)
    randomized = correlation_under_mask(
        half.filtered(np.where(beyond, random_turns(beyond.shape, seed), 1))
        for seed, half in enumerate(halves, 1)
    )
    corrected = np.maximum((masked - randomized) / np.where(randomized < 1, 1 - randomized, np.nan), -1)
    return {
        "correlation": np.where(number < first + 2, masked, corrected),
        "unmasked": unmasked,
        "masked": masked,
        "randomized": randomized,
    }


def fsc(volume, reference, mask=None, clip=None, **geometry):
    """A correlation that the daemon gives as null is NaN here."""
    one, two = halves = [Transform(half, clip=clip, **geometry) for half in (volume, reference)]
    shells = Shells(one)
    table = {"frequency": shells.frequency, "count": shells.count}
    table["correlation"] = correlation_of(shells, one, two)
    if mask is not None:
        table |= masked_columns(shells, halves, table["correlation"], mask_weights(mask), geometry)

    nyquist = (0.5 / one.d)[one.live].min(initial=np.inf)
    table["crossings"] = {}
    for level in ("0.143", "0.5"):
        found = downward_crossings(shells.frequency[1:], table["correlation"][1:], float(level))
        table["crossings"][level] = [frequency for frequency in found if frequency <= nyquist]
    return table
