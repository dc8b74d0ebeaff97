"""What the values of a mask mean."""

import numpy as np

from support.reference.frequencies import as_volume


def rises_gradually(values):
    """Whether over a third of the inside voxels that differ from a neighbour lie between two of them."""
    padded = np.pad(values, 1, "edge")
    signs = [
        [np.sign(np.roll(padded, shift, axis)[1:-1, 1:-1, 1:-1] - values)[values > 0] for shift in (1, -1)]
        for axis in range(3)
    ]
    sloping = np.any([before * after < 0 for before, after in signs], 0)
    return values.max() >= 32 and 3 * sloping.sum() > np.any(signs, (0, 1)).sum()


def mask_weights(mask):
    """From 0 to 1."""
    values = np.nan_to_num(as_volume(mask), posinf=0, neginf=0)
    if (values == np.rint(values)).all() and not rises_gradually(values):
        return (values > 0).astype(float)
    return np.maximum(values, 0) / values.max()
