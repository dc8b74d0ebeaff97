"""The operations that sum over shells of equal frequency."""

import numpy as np

from support.reference.frequencies import Transform


class Shells:
    """The shells of a transform that are not empty.

    Under the endless mirror, a cosine's bins count as one in all, and the empty Nyquist planes not at all.
    """

    def __init__(self, transform):
        weight = np.ones(transform.r.shape)
        if transform.endless:
            weight = np.where(transform.f == 0, 1, np.where(transform.f == -0.5, 0, 0.5)).prod(0)
        self.used = weight > 0
        r = transform.r[self.used]
        number = np.where(r > 0, np.maximum(1, np.floor(r / transform.shell_width + 0.5 + 1e-6)), 0)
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


def smoothed_power(transform, r):
    """The transform's power at the frequencies r, or None if it has none off DC."""
    table = power_table(transform)
    frequency, power = table["frequency"][1:], table["power"][1:]
    if not power.any():
        return None
    return np.exp(np.interp(r, frequency, np.log(np.maximum(power, 1e-9 * power.max()))))


def whiten(volume, strength=1, boundary="mirror", **space):
    t = Transform(volume, boundary, **space)
    power = smoothed_power(t, t.r)
    return t.filtered(0 if power is None else power ** (-strength / 2) * (t.r > 0))[None]


def match(volume, reference, reference_geometry=None, strength=1, boundary="mirror", pad=None, **geometry):
    """The reference has the volume's geometry unless `reference_geometry` holds its own keywords."""
    t = Transform(volume, boundary, pad, **geometry)
    model = Transform(reference, boundary, pad, **(reference_geometry or geometry))
    power, wanted = smoothed_power(t, t.r), smoothed_power(model, t.r)
    gain = 0
    if power is not None and wanted is not None:
        gain = (wanted * model.voxel_volume / (power * t.voxel_volume)) ** (strength / 2)
    return t.filtered(np.where(t.r > 0, gain, 1))[None]
