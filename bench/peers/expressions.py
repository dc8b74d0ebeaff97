"""The operations as array expressions, for JAX, PyTorch and SciPy.

Each first derives its multipliers from the tables, and returns the function of the volumes. An eager library
does the first step once and keeps the multipliers; a compiler is given both steps, and fuses them.
"""

import math
from typing import Any

from bench.peers import Function
from bench.peers.tables import (
    BAND_SHARPNESS,
    CONGRUENCY_WAVELENGTHS,
    CUTOFF,
    MONOGENIC_WAVELENGTH,
    nyquist_shell,
)
from bench.workload import THRESHOLD, Shape

Array = Any
Tables = dict[str, Array]


class Arrays:
    """What the libraries spell differently. `xp` has the functions that they share."""

    xp: Any

    def __init__(self, shape: Shape) -> None:
        self.zyx = shape.zyx
        self.voxels = shape.voxels
        self.nyquist_shell = nyquist_shell(shape)
        self.inverse_scale = 1 / shape.voxels  # what inverse() leaves to the multiplier

    def forward(self, volume: Array) -> Array:
        return self.xp.fft.rfftn(volume)

    def inverse(self, spectrum: Array) -> Array:
        return self.xp.fft.irfftn(spectrum, self.zyx, norm="forward")

    def times(self, spectrum: Array, gain: Array) -> Array:
        return spectrum * gain

    def minus_i(self, gain: Array) -> Array:
        """-i gain, in the form that times_imaginary() takes."""
        return -1j * gain

    def times_imaginary(self, spectrum: Array, gain: Array) -> Array:
        return spectrum * gain

    def real_product(self, one: Array, two: Array) -> Array:
        return one.real * two.real + one.imag * two.imag

    def sum_into(self, size: int, index: Array, values: Array) -> Array:
        raise NotImplementedError


def radius_of(a: Arrays, t: Tables) -> Array:
    return a.xp.sqrt(t["f_z"] ** 2 + t["f_y"] ** 2 + t["f_x"] ** 2)


def off_dc(a: Arrays, radius: Array) -> Array:
    return a.xp.where(radius > 0, radius, 1.0)


def odd_multipliers(a: Arrays, t: Tables, scale: float = 1.0) -> list[Array]:
    per_radius = scale / off_dc(a, radius_of(a, t))
    return [a.minus_i(t["k_" + axis] * per_radius) for axis in "xyz"]


def log_gabor(a: Arrays, t: Tables, wavelength: float) -> Array:
    radius = radius_of(a, t)
    band = a.xp.exp(-BAND_SHARPNESS * a.xp.log(off_dc(a, radius) * wavelength) ** 2)
    return a.xp.where(radius > 0, a.inverse_scale * band / (1 + (radius / CUTOFF) ** 30), 0.0)


def band_signal(a: Arrays, spectrum: Array, gain: Array, odd: list[Array]) -> list[Array]:
    """The three odd parts, then the even one: an inverse transform may overwrite its input."""
    band = a.times(spectrum, gain)
    return [a.inverse(a.times_imaginary(band, multiplier)) for multiplier in odd] + [a.inverse(band)]


def squared_length(parts: list[Array]) -> Array:
    return sum((part * part for part in parts[1:]), parts[0] * parts[0])


def shell_summer(a: Arrays, t: Tables) -> Function:
    rows, shells = a.zyx[1], t["count"].shape[0]
    index = (t["shell"] + t["row_start"]).reshape(-1)

    def shell_sums(*products: Array) -> list[Array]:
        by_row = [a.sum_into(rows * shells, index, (p * t["weight"]).reshape(-1)) for p in products]
        return [sums.reshape(rows, shells).sum(0) for sums in by_row]

    return shell_sums


def grid(a: Arrays, t: Tables) -> Function:
    def apply(_: Array) -> list[Array]:
        radius = radius_of(a, t)
        divisor = off_dc(a, radius)
        return [radius] + [t["f_" + axis] / divisor for axis in "xyz"]

    return apply


def riesz(a: Arrays, t: Tables) -> Function:
    odd = odd_multipliers(a, t, a.inverse_scale)

    def apply(volume: Array) -> list[Array]:
        transform = a.forward(volume)
        return [a.inverse(a.times_imaginary(transform, multiplier)) for multiplier in odd]

    return apply


def monogenic(a: Arrays, t: Tables) -> Function:
    gain, odd = log_gabor(a, t, MONOGENIC_WAVELENGTH), odd_multipliers(a, t)

    def apply(volume: Array) -> list[Array]:
        signal = band_signal(a, a.forward(volume), gain, odd)
        even, odd_squared = signal[3], squared_length(signal[:3])
        return [a.xp.sqrt(even * even + odd_squared), a.xp.arctan2(a.xp.sqrt(odd_squared), even)]

    return apply


def congruency(a: Arrays, t: Tables) -> Function:
    gains, odd = [log_gabor(a, t, w) for w in CONGRUENCY_WAVELENGTHS], odd_multipliers(a, t)
    xp = a.xp

    def apply(volume: Array) -> list[Array]:
        transform, eps = a.forward(volume), 1e-4 * volume.std()
        sums = band_signal(a, transform, gains[0], odd)
        total = top = xp.sqrt(squared_length(sums))
        for gain in gains[1:]:
            signal = band_signal(a, transform, gain, odd)
            amplitude = xp.sqrt(squared_length(signal))
            sums = [earlier + part for earlier, part in zip(sums, signal, strict=True)]
            total, top = total + amplitude, xp.maximum(top, amplitude)
        energy = xp.sqrt(squared_length(sums))
        spread = (total / (top + eps) - 1) / (len(gains) - 1)
        agreement = (1 - 1.5 * xp.arccos((energy / (total + eps)).clip(None, 1))).clip(0, None)
        above_noise = (energy - THRESHOLD).clip(0, None) / (energy + eps)
        return [agreement * above_noise / (1 + xp.exp(5 - 10 * spread))]

    return apply


def spectrum(a: Arrays, t: Tables) -> Function:
    shell_sums, scale = shell_summer(a, t), 1 / (t["count"] * a.voxels)

    def apply(volume: Array) -> list[Array]:
        transform = a.forward(volume)
        return [shell_sums(a.real_product(transform, transform))[0] * scale]

    return apply


def floored_log_power(a: Arrays, t: Tables, power: Array) -> Array:
    """With the three limits of whitening in docs/maths.md."""
    xp, corners, mean = a.xp, (power * t["corner_share"]).sum(), (power * t["count"])[1:].sum() / a.voxels
    emptiness = (xp.log(2e-3 * mean / corners) / math.log(4)).clip(0, 1)
    floor = xp.maximum(1e-9 * power[1:].max(), 30 * corners * emptiness)
    floors = xp.maximum(floor, (t["corner_share"] > 0) * power[a.nyquist_shell])
    return xp.log(xp.maximum(power, floors)) + emptiness * t["fall"]


def whiten(a: Arrays, t: Tables) -> Function:
    """The result's variance comes from its spectrum, which saves a sweep."""
    shell_sums, scale = shell_summer(a, t), 1 / (t["count"] * a.voxels)
    xp, radius, frequency, shell = a.xp, radius_of(a, t), t["frequency"], t["shell"]
    below = xp.where(radius < frequency[shell], shell - 1, shell).clip(1, frequency.shape[0] - 2)
    fraction = ((radius - frequency[below]) / (frequency[below + 1] - frequency[below])).clip(0, 1)
    passed = radius > 0

    def apply(volume: Array) -> list[Array]:
        transform = a.forward(volume)
        squares = a.real_product(transform, transform)
        log_gain = -0.5 * floored_log_power(a, t, shell_sums(squares)[0] * scale)
        slope = log_gain[1:] - log_gain[:-1]
        gain = passed * xp.exp(log_gain[below] + fraction * slope[below])
        energy = (squares * t["weight"] * gain * gain).sum()
        return [a.inverse(a.times(transform, gain * (a.inverse_scale * a.voxels / xp.sqrt(energy))))]

    return apply


def fsc(a: Arrays, t: Tables) -> Function:
    shell_sums = shell_summer(a, t)

    def apply(volume: Array, reference: Array) -> list[Array]:
        one, two = a.forward(volume), a.forward(reference)
        sums = shell_sums(a.real_product(one, two), a.real_product(one, one), a.real_product(two, two))
        return [sums[0] / (a.xp.sqrt(sums[1]) * a.xp.sqrt(sums[2]))]

    return apply


EXPRESSIONS = {f.__name__: f for f in (grid, riesz, monogenic, congruency, spectrum, whiten, fsc)}


def whole(operation: str, arrays: Arrays) -> Function:
    """Both steps as one function of the tables and the volumes, for a compiler."""
    expression = EXPRESSIONS[operation]
    return lambda tables, *volumes: expression(arrays, tables)(*volumes)
