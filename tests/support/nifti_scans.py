"""NIfTI files with what real scans have and noise lacks: steep spectra, flat backgrounds, whole numbers."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from support.environment import shared_path
from support.volumes import coloured_noise, noise


def _radius(shape):
    return np.linalg.norm(np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij"), axis=0)


def _texture(shape):
    values = coloured_noise(shape, lambda frequency: (frequency + 0.02) ** -2)
    return (values - values.mean()) / values.std()


def _stripped_head():
    """Big-endian, with exact zeros around the brain."""
    shape = (25, 41, 33)
    return ((9000 + 2000 * _texture(shape)) * (_radius(shape) < 0.9)).astype(">i2"), np.diag([-2, 2, 2])


def _thick_slices():
    """A magnitude image, oblique, with a fourth axis of length 1."""
    shape = (10, 48, 48)
    tissue = (600 + 200 * _texture(shape)) * (_radius(shape) < 0.8)
    voxels = np.hypot(tissue + 12 * noise(shape, 1), 12 * noise(shape, 2)).astype("u2")
    return voxels[None], Rotation.from_rotvec([0.3, 0.1, -0.2]).as_matrix() * [2, 2, 50]


def _body_ct():
    """A body that leaves through both z faces, with lungs at one, in air that is cut off at -1024."""
    shape = (30, 41, 50)
    radius = np.broadcast_to(_radius((3, *shape[1:]))[1], shape)
    lungs = (radius < 0.5) & (np.arange(30) > 20)[:, None, None]
    tissue = np.select([lungs, radius < 0.1, radius < 0.8], [-800, 900, 40 + 30 * _texture(shape)], -1040)
    voxels = ndimage.gaussian_filter(tissue, 0.7) + 8 * noise(shape)
    return np.maximum(voxels, -1024).astype("i2"), np.diag([3, 3, 3])


def _estimates():
    """A model's smooth estimates, with NaN outside the brain."""
    shape = (40, 48, 42)
    field = ndimage.gaussian_filter(noise(shape), 2)
    return np.where(_radius(shape) < 0.85, 2 + field / field.std() + 0.15 * noise(shape, 1), np.nan).astype(
        ">f4"
    ), np.diag([-2, 2, 2])


GENERATED = {
    "stripped head": _stripped_head,
    "thick slices": _thick_slices,
    "body CT": _body_ct,
    "estimates": _estimates,
}


def scan(name):
    """nibabel's image of a generated scan, or of a public file, without which the test skips."""
    nibabel = pytest.importorskip("nibabel")
    if name not in GENERATED:
        return nibabel.load(shared_path("volumes") / name)
    voxels, steps = GENERATED[name]()
    header = nibabel.Nifti1Header(endianness=">" if voxels.dtype.byteorder == ">" else "<")
    header.set_data_dtype(voxels.dtype)
    image = nibabel.Nifti1Image(voxels.T, nibabel.affines.from_matvec(steps.astype(float)), header)
    return nibabel.Nifti1Image.from_bytes(image.to_bytes())
