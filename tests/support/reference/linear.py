"""The operations that multiply the spectrum by a function of frequency alone."""

from math import factorial, prod

import numpy as np

from support.reference.frequencies import Lattice, Transform, as_volume, gram_matrix, ratio, select


def grid(volume, outputs="magnitude,ratio_x,ratio_y,ratio_z", units="index", **geometry):
    shape = as_volume(volume).shape
    lattice = Lattice(shape, gram_matrix(shape, units, **geometry), average_nyquist=False)
    channels = {"magnitude": lattice.r}
    for axis, name in enumerate("xyz"):
        channels |= {f"ratio_{name}": lattice.u[axis], f"k_{name}": lattice.k[axis]}
    return select(lambda name: np.fft.fftshift(channels[name]), outputs)


def normalize(volume, by="direction", outputs="x,y,z", **geometry):
    t = Transform(volume, average_nyquist=False, **geometry)
    if by == "direction":
        return select(lambda name: np.fft.fftshift(t.F * t.u["xyz".index(name)]), outputs)
    off_dc = t.F * (t.r > 0)
    results = {
        "none": t.F,
        "magnitude": ratio(t.F, t.r),
        "amplitude": ratio(off_dc, np.maximum(np.abs(off_dc), 1e-6 * np.abs(off_dc).max())),
    }
    return np.fft.fftshift(results[by])[None]


def riesz_multiplier(lattice, name):
    powers = [name.count(axis) for axis in "xyz"]
    weight = (-1j) ** len(name) * np.sqrt(factorial(len(name)) / prod(map(factorial, powers)))
    monomial = prod(lattice.q[j] ** (p // 2) * lattice.k[j] ** (p % 2) for j, p in enumerate(powers))
    return weight * ratio(monomial, lattice.r ** len(name))


def riesz(
    volume, outputs="x,y,z", band="none", wavelength=None, bandwidth=0.55, cutoff=0.45, sigma=None, **space
):
    t = Transform(volume, **{"boundary": "periodic" if band == "none" else "mirror"} | space)
    gain = 1
    if band == "log-gabor":
        gain = t.log_gabor(wavelength or 8 * t.mean_spacing, bandwidth, cutoff)
    elif band == "log":
        gain = -((2 * np.pi * t.r * t.mean_spacing) ** 2) * np.exp(-2 * (np.pi * sigma * t.r) ** 2)
    return select(lambda name: t.filtered(gain * riesz_multiplier(t, name)), outputs)


def filter_(
    volume, lowpass=None, highpass=None, order=4, bfactor=None, power=None, boundary="mirror", **space
):
    t = Transform(volume, boundary, **space)
    gain = np.ones_like(t.r)
    sharpens = bfactor is not None and bfactor < 0
    if lowpass is not None and sharpens:
        sides = (np.array(t.volume.shape[::-1]) * t.d)[t.live]
        half_width = min(1 / sides.min() if sides.size else 1, 1 / lowpass)
        gain *= 0.5 - 0.5 * np.sin(np.pi / 2 * np.clip((t.r - 1 / lowpass) / half_width, -1, 1))
    elif lowpass is not None:
        gain /= 1 + (t.r * lowpass) ** (2 * order)
    if highpass is not None:
        steep = (t.r * highpass) ** (2 * order)
        gain *= steep / (1 + steep)
    if bfactor is not None:
        past_nyquist = np.maximum(2 * np.linalg.norm(t.f, axis=0), 1) if sharpens else 1
        gain *= np.exp(-bfactor * (t.r / past_nyquist) ** 2 / 4)
    if power:
        gain *= (2 * np.pi * np.where(t.r > 0, t.r, 1)) ** power * (t.r > 0)
    return t.filtered(gain)[None]
