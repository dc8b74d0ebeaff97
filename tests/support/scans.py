"""Public files of any format as arrays."""

import nibabel
import numpy as np

from support.environment import shared_path


def public_scan(daemon, name):
    """The voxels, indexed [z, y, x], and the spacings along x, y and z, through a gain of 1."""
    reply = daemon.post("filter", (shared_path("volumes") / name).read_bytes(), bfactor=0, format="nii")
    is_second_version = reply.ok().body[4:7] == b"n+2"
    image = (nibabel.Nifti2Image if is_second_version else nibabel.Nifti1Image).from_bytes(reply.body)
    return image.get_fdata(dtype="f4").T, np.array(image.header.get_zooms()[:3], float)
