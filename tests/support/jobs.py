"""One ordinary request for each operation, for tests that hold for all of them."""

import numpy as np

from support.volumes import noise

IN_SPACE = ("riesz", "monogenic", "congruency", "whiten", "match", "filter")
ON_VOXELS = ("normalize", *IN_SPACE, "spectrum", "fsc")
OPERATIONS = ("grid", *ON_VOXELS)
BOUNDARIES = ("periodic", "smooth", "mirror", "zero")

EVERY_CHANNEL = {
    "grid": "magnitude,ratio_x,ratio_y,ratio_z,k_x,k_y,k_z",
    "normalize": "x,y,z",
    "riesz": "x,y,z,xx,xy,xz,yy,yz,zz,xxx,xyz,yzz,xxyy,xyzz,zzzz",
    "monogenic": "even,odd_x,odd_y,odd_z,amplitude,phase,direction_x,direction_y,direction_z",
    "congruency": "congruency,symmetry,bright,dark,asymmetry,phase,direction_x,direction_y,direction_z",
}


def required(operation, volume):
    """The parameters and parts that the operation cannot do without."""
    if operation == "filter":
        return {"lowpass": 3}
    if operation in ("match", "fsc"):
        frame = volume.reshape(-1, *volume.shape[-3:])[0]
        return {
            "reference": (frame + (np.std(frame, dtype=float) or 1) * noise(frame.shape, 99)).astype("f4")
        }
    return {}


def thorough(operation, volume):
    """What is required, and every channel."""
    outputs = {"outputs": EVERY_CHANNEL[operation]} if operation in EVERY_CHANNEL else {}
    return required(operation, volume) | outputs
