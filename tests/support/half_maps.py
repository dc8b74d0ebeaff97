"""Simulated cryo-EM half maps whose true correlation is known, and the files that hold them."""

import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import mrcfile
import numpy as np
from scipy import ndimage

from support.volumes import noise, radial_frequency

VOXEL = 1.2  # Å


class HalfMaps(NamedTuple):
    one: np.ndarray
    two: np.ndarray
    truth: np.ndarray
    masks: dict


@cache
def half_maps(n, seed, noise_level=0.6):
    """Point atoms in a ball, blurred by a B-factor of 150 Å², with white noise."""
    shape = (n, n, n)
    radius = np.linalg.norm(np.indices(shape) - n / 2, axis=0)
    body = radius < 0.27 * n
    atoms = body * (np.random.default_rng(seed).poisson(0.1, shape) - 0.08)
    truth = ndimage.gaussian_filter(atoms, np.sqrt(150 / 8) / np.pi / VOXEL)
    truth = (truth / truth[body].std()).astype("f4")
    masks = {
        "soft": (0.5 + 0.5 * np.cos(np.pi * np.clip((radius - 0.27 * n - 3) / 6, 0, 1))).astype("f4"),
        "hard": body.astype("f4"),
        "tight": (truth > 0.3).astype("f4"),
    }
    one, two = (truth + noise_level * noise(shape, 1000 * half + seed) for half in (1, 2))
    return HalfMaps(one, two, truth, masks)


def shell_numbers(shape):
    return np.rint(radial_frequency(shape) * shape[0]).astype(int)


def mrc_bytes(volume, voxel_size=VOXEL, origin=(0, 0, 0), **fields):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "map.mrc"
        with mrcfile.new(path, volume.astype("f4")) as file:
            file.voxel_size = voxel_size
            file.header.origin = origin
            for name, value in fields.items():
                file.header[name] = value
        return path.read_bytes()
