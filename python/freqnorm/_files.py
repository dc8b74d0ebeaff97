"""Paths and nibabel images, which reach the library as files in memory and come back from one."""

import io
import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from ._frameworks import NumPyArray

NIFTI1_HEADER_BYTES = 348
MAX_NPY_HEADER_BYTES = 4096


def is_image(part: Any) -> bool:
    return "nibabel" in sys.modules and isinstance(part, sys.modules["nibabel"].spatialimages.SpatialImage)


def is_path(part: Any) -> bool:
    return isinstance(part, str | os.PathLike)


def is_mgh(image: Any) -> bool:
    return isinstance(image, sys.modules["nibabel"].MGHImage)


def image_bytes(image: Any) -> bytes:
    """With the voxels in their own type: nibabel would round them to the header's."""
    nibabel, voxels = sys.modules["nibabel"], np.asanyarray(image.dataobj)
    if is_mgh(image):
        kind, voxels = nibabel.MGHImage, voxels.astype(np.float32)
    else:
        kind = nibabel.Nifti2Image if isinstance(image.header, nibabel.Nifti2Header) else nibabel.Nifti1Image
        if voxels.dtype in (bool, np.float16):
            voxels = voxels.astype(np.float32)
    copy = kind(voxels, image.affine, image.header)
    copy.set_data_dtype(voxels.dtype)
    return copy.to_bytes()


def file_of(part: Any, volume: Any) -> bytes:
    """An array beside an image has the image's order of axes."""
    if is_path(part):
        return Path(part).read_bytes()
    if is_image(part):
        return image_bytes(part)
    if not isinstance(part, np.ndarray):
        arrays = "NumPy, CuPy, PyTorch or JAX" if part is volume else "NumPy"
        raise TypeError(
            f"{type(part).__module__}.{type(part).__qualname__} cannot be used here: give a {arrays} array, "
            "a nibabel image or a path. numpy.asarray() loads most other arrays into memory"
        )
    file, part = io.BytesIO(), NumPyArray(part).source
    np.save(file, part.T if is_image(volume) else part, allow_pickle=False)
    return file.getvalue()


def name_of(part: Any) -> str | None:
    """Only its ending counts, so what is not UTF-8 may be dropped."""
    return os.fsencode(part).decode(errors="ignore") if is_path(part) else None


def result_name(volume: Any) -> str:
    return "result.npy" if is_path(volume) else "result.mgh" if is_mgh(volume) else "result.nii"


def result_of(file: bytearray, volume: Any) -> Any:
    """From a file of that name."""
    if is_path(volume):
        header = io.BytesIO(file[:MAX_NPY_HEADER_BYTES])
        np.lib.format.read_magic(header)
        shape, _, dtype = np.lib.format.read_array_header_1_0(header)
        return np.frombuffer(file, dtype, math.prod(shape), header.tell()).reshape(shape)
    nibabel = sys.modules["nibabel"]
    is_nifti1 = int.from_bytes(file[:4], "little") == NIFTI1_HEADER_BYTES
    kind = nibabel.MGHImage if is_mgh(volume) else nibabel.Nifti1Image if is_nifti1 else nibabel.Nifti2Image
    stored = kind.from_bytes(file)
    return kind(np.asarray(stored.dataobj), stored.affine, stored.header)
