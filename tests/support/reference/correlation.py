"""The Fourier shell correlation."""

from itertools import pairwise

import numpy as np

from support.reference.frequencies import Transform, as_volume
from support.reference.radial import Shells


def downward_crossings(frequency, correlation, level):
    return [
        f0 + (f1 - f0) * (c0 - level) / (c0 - c1)
        for (f0, c0), (f1, c1) in pairwise(zip(frequency, correlation, strict=True))
        if c0 >= level > c1
    ]


def fsc(volume, reference, mask=None, **geometry):
    """A correlation that the daemon gives as null is NaN here."""
    weight = 1 if mask is None else as_volume(mask)
    one, two = (Transform(as_volume(half) * weight, **geometry) for half in (volume, reference))
    shells = Shells(one)
    divisor = np.sqrt(shells.mean(np.abs(one.F) ** 2) * shells.mean(np.abs(two.F) ** 2))
    correlation = shells.mean((one.F * two.F.conj()).real) / np.where(divisor > 0, divisor, np.nan)

    nyquist = (0.5 / one.d)[one.live].min(initial=np.inf)
    crossings = {}
    for level in ("0.143", "0.5"):
        found = downward_crossings(shells.frequency[1:], correlation[1:], float(level))
        crossings[level] = [frequency for frequency in found if frequency <= nyquist]
    return {
        "frequency": shells.frequency,
        "correlation": correlation,
        "count": shells.count,
        "crossings": crossings,
        "resolution": {level: 1 / found[0] if found else None for level, found in crossings.items()},
    }
