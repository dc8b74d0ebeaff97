"""What depends on the shape alone, which the peers compute once on the host. The spacing is 1."""

import functools

import numpy as np

from bench.workload import Shape

Tables = dict[str, np.ndarray]

MONOGENIC_WAVELENGTH = 8.0
CONGRUENCY_WAVELENGTHS = [3 * 2.1**scale for scale in range(4)]
BAND_SHARPNESS = float(1 / (2 * np.log(0.55) ** 2))
CUTOFF = 0.45


def along(axis: str, vector: np.ndarray) -> np.ndarray:
    return vector.reshape([-1 if name == axis else 1 for name in "zyx"])


def half_frequencies(shape: Shape) -> Tables:
    vectors = np.fft.rfftfreq(shape.nx), np.fft.fftfreq(shape.ny), np.fft.fftfreq(shape.nz)
    return {axis: along(axis, vector) for axis, vector in zip("xyz", vectors, strict=True)}


def is_nyquist(frequency: np.ndarray) -> np.ndarray:
    return np.isclose(np.abs(frequency), 0.5, rtol=1e-9)


def directions(shape: Shape) -> Tables:
    """`f_x`.. are the frequencies of the half spectrum; `k_x`.. are the same with 0 at Nyquist."""
    tables: Tables = {}
    for axis, f in half_frequencies(shape).items():
        tables |= {f"f_{axis}": f, f"k_{axis}": np.where(is_nyquist(f), 0, f)}
    return {name: vector.astype(np.float32) for name, vector in tables.items()}


def shifted(shape: Shape) -> Tables:
    """`f_x`.. are the frequencies of the grid, in index units."""
    lengths = zip("xyz", shape, strict=True)
    return {f"f_{axis}": along(axis, np.arange(n, dtype=np.float32) - n // 2) for axis, n in lengths}


def nyquist_shell(shape: Shape) -> int:
    return min(shape) // 2


@functools.cache
def shells(shape: Shape) -> Tables:
    """Each bin's `shell` and `weight`, the bins of the full spectrum that it stands for, and each shell's
    `count` and `frequency`. `row_start` spreads the sums over the rows of y, so that fewer additions collide.

    For whiten, whose shells are these if no axis is shorter than 32: a shell's `corner_share` of the bins
    past Nyquist, and the `fall` that empty corners add to the logarithm of its power.
    """
    f = half_frequencies(shape)
    radius = np.sqrt(f["x"] ** 2 + f["y"] ** 2 + f["z"] ** 2)
    shell = np.maximum((radius * min(shape) + 0.500001).astype(np.int32), 1)
    shell[0, 0, 0] = 0
    weight = np.where((f["x"] == 0) | is_nyquist(f["x"]), 1.0, 2.0)
    count = np.bincount(shell.ravel(), np.broadcast_to(weight, shell.shape).ravel())
    total = np.bincount(shell.ravel(), (radius * weight).ravel())
    filled = count > 0
    number = np.flatnonzero(filled)
    in_corners = count[filled] * (number > nyquist_shell(shape))
    return {
        "shell": (filled.cumsum(dtype=np.int32) - 1)[shell],
        "weight": weight.astype(np.float32),
        "count": count[filled].astype(np.float32),
        "frequency": (total[filled] / count[filled]).astype(np.float32),
        "row_start": along("y", np.arange(shape.ny) * filled.sum()).astype(np.int32),
        "corner_share": (in_corners / in_corners.sum()).astype(np.float32),
        "fall": (16 * np.log(np.maximum(number / (0.93 * nyquist_shell(shape)), 1))).astype(np.float32),
    }


def for_operation(operation: str, shape: Shape) -> Tables:
    if operation == "grid":
        return shifted(shape)
    return directions(shape) | (shells(shape) if operation in ("whiten", "spectrum", "fsc") else {})
