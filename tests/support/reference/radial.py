"""The operations that sum over shells of equal frequency."""

import numpy as np

from support.reference.frequencies import Transform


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
