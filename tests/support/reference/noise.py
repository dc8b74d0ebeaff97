"""The noise threshold of phase congruency."""

import itertools

import numpy as np
from scipy.optimize import brentq

from support.reference.frequencies import Lattice
from support.reference.masks import mask_weights

# Mean and deviation of the energy of white noise, by the number of live axes.
NOISE_ENERGY = {3: (1.3126, 0.5266), 2: (1.2951, 0.5680), 1: (1.2533, 0.6551)}
LAGS = [(1, 1, 1), (2, 1, 1), (1, 2, 1), (1, 1, 2), (2, 2, 2)]  # along x, y and z


def blocks_of(shape, masked, large):
    """Slices into an array of stencils, placed alike from both ends of each axis."""
    side = 6
    while side < max(shape) and np.prod(np.minimum(shape, side)) < 216:
        side += 6
    pitch = side if masked else (side + 2) * (2 if large else 1)

    def along(n):
        if n <= side:
            return [slice(n)]
        half = -(-n // (2 * pitch))
        starts = [i * (n - side) // (2 * half - 1) for i in range(half)]
        return [slice(start, start + side) for start in starts + [n - side - start for start in starts]]

    return list(itertools.product(*map(along, shape)))


def mixed_differences(stencils, lags):
    for axis, lag in zip((-1, -2, -3), lags, strict=True):
        if stencils.shape[axis] == 3:
            stencils = stencils.take(range(lag, 3), axis) - stencils.take(range(3 - lag), axis)
    return stencils


def touches_background(stencils):
    faces = [stencils.take(end, axis) for axis in (1, 2, 3) for end in (0, -1)]
    return np.any([np.ptp(face, (1, 2)) == 0 for face in faces], 0) & (stencils.shape[1:] == (3, 3, 3))


def quiet_differences(volume, mask):
    """The mean square for each of LAGS in the quiet blocks."""
    window = [3 if n >= 5 else 1 for n in volume.shape]
    stencils = np.lib.stride_tricks.sliding_window_view(volume - volume.mean(), window)
    centres = tuple(slice(w // 2, n - w // 2) for w, n in zip(window, volume.shape, strict=True))
    wanted = (np.ones(volume.shape, bool) if mask is None else mask_weights(mask) >= 0.5)[centres]
    rounding = 1e-5 * volume.std()
    means, counts, audible, plain, rims = [], [], [], [], []
    for block in blocks_of(wanted.shape, mask is not None, volume.size > 1 << 22):
        candidates = stencils[block][wanted[block]]
        inside = candidates[~touches_background(candidates)]
        largest = np.abs(mixed_differences(inside, LAGS[0])).max((1, 2, 3))
        rough = largest > 2e-3 * np.ptp(inside, (1, 2, 3))
        counted = inside[rough]
        if not len(counted):
            continue
        squares = [mixed_differences(counted, lags) ** 2 for lags in LAGS]
        is_even = np.mean(squares[0] ** 2) < 4.5 * squares[0].mean() ** 2
        enough = 0.75 * len(inside if is_even else candidates)
        if len(counted) > enough and 3 * len(inside) >= len(candidates):
            means.append([square.mean() / 2 ** window.count(3) for square in squares])
            counts.append(len(counted) / (1 if is_even else 8))
            audible.append(np.sum(rough & (largest > rounding)) > enough)
            if counts[-1] == len(inside):
                (plain if len(inside) == len(candidates) else rims).append(means[-1][-1])
    loudest = max(plain, default=min(rims, default=np.inf))
    kept = np.array(audible, bool) | (np.sqrt(loudest) < 100 * rounding)
    if not kept.any():
        return np.zeros(len(LAGS))
    means, counts = np.array(means)[kept], np.array(counts)[kept]
    loudness = means[:, -1]
    ranked = np.sort(np.repeat(loudness, np.minimum(np.ceil(counts / 27), 8).astype(int)))
    level = max(ranked[(ranked.size - 1) // 5], 1e-300)
    return np.average(means, 0, np.interp(loudness / level, (1.4, 2), (1, 0)) * counts)


def white_share(squares):
    """For mean squares relative to the first."""

    def excess(white):
        near, *by_axis, far = squares - white
        return far * near**2 - 1.02 * np.prod(by_axis)

    root = 0 if excess(0) <= 0 else 0.9 if excess(0.9) > 0 else brentq(excess, 0, 0.9)
    return root * np.clip(squares[-1] - 1.6, 0, 1)


def noise_power(volume, mask, f):
    """At the frequencies f: white noise, and noise with a Gaussian blur along each axis."""
    squares = quiet_differences(volume, mask)
    if squares[0] == 0:
        return 0
    white = squares[0] * white_share(squares / squares[0])
    near, *by_axis, far = np.maximum(squares - white, 0.01 * squares[0])
    ratios = np.array(by_axis) / near
    wide = np.array(volume.shape[::-1]) >= 5
    ratios[wide] *= (far / near / ratios.prod()) ** (1 / max(wide.sum(), 1))
    power, lags, rhos = squares[-1] - white, np.arange(-6, 7), np.linspace(0, 0.85, 10001)
    for along, ratio in zip(f, ratios, strict=True):
        rho = np.interp(ratio, 1 + rhos + rhos**2 + rhos**3, rhos)
        values, where = np.unique(along, return_inverse=True)
        spectrum = np.cos(2 * np.pi * np.outer(values, lags)) @ rho ** (lags**2)
        power = power * np.maximum(spectrum, 0)[where.reshape(along.shape)] / (1 - rho**4)
    return power + white


def noise_threshold(transform, bands, mask, noise_k):
    """The mean is over the cosines of a short mirrored axis, and over the periodic bins of any other."""
    n = np.array(transform.volume.shape[::-1]) if transform.endless else transform.n
    cosines = transform.endless & (n > 1) & (n <= 32)
    lattice = Lattice(tuple((n * (1 + cosines))[::-1]), transform.gram)
    weight = np.prod([1.0 + (f == 0) - (f == -0.5) for f in lattice.f[cosines]], 0)
    gain = sum(lattice.log_gabor(*band) for band in bands)
    variance = np.mean(weight * gain**2 * noise_power(transform.volume, mask, lattice.f))
    mean, deviation = NOISE_ENERGY[max(lattice.live.sum(), 1)]
    return np.sqrt(variance) * (mean + noise_k * deviation)
