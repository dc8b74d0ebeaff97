"""The operations that sum over shells of equal frequency."""

from itertools import pairwise

import numpy as np

from support.reference.frequencies import Transform, as_volume


class Shells:
    """The shells of a transform that are not empty.

    Under the endless mirror, a cosine's bins count as one in all, and the empty Nyquist planes not at all.
    """

    def __init__(self, transform, width=None):
        weight = np.ones(transform.r.shape)
        if transform.endless:
            weight = np.where(transform.f == 0, 1, np.where(transform.f == -0.5, 0, 0.5)).prod(0)
        self.used = weight > 0
        r = transform.r[self.used]
        number = np.where(
            r > 0, np.maximum(1, np.floor(r / (width or transform.shell_width) + 0.5 + 1e-6)), 0
        )
        _, self.index = np.unique(number, return_inverse=True)
        self.count = np.bincount(self.index, weight[self.used])
        self.frequency = self.mean(transform.r * weight)

    def mean(self, values):
        return np.bincount(self.index, values[self.used]) / self.count


def power_table(transform):
    shells = Shells(transform)
    voxels, sites = transform.volume.size, transform.F.size
    divisor = voxels if transform.boundary == "zero" else sites**2 / voxels if transform.endless else sites
    power = shells.mean(np.abs(transform.F) ** 2) / divisor
    power[0] = voxels * transform.volume.mean() ** 2
    return {"frequency": shells.frequency, "power": power, "count": np.ceil(shells.count)}


def spectrum(volume, **geometry):
    return power_table(Transform(volume, **geometry))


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
