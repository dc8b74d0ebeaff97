"""whiten and match."""

import numpy as np

from support.reference.frequencies import Transform
from support.reference.radial import power_table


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
