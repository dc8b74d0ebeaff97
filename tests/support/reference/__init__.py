"""Every operation in float64 on the full complex spectrum, written from the formulas and from no kernel.

The functions take an array indexed [z, y, x] and the daemon's parameters. Geometry is `dx`, `dy`, `dz`, or
`spacing` (one value or three), or `steps`, a matrix whose columns are the voxel steps. Volumes come back as
[channel, z, y, x] and tables as dictionaries; run() lays a result out as the daemon's npy does.
"""

import numpy as np

from support.reference.correlation import fsc
from support.reference.equalize import match, whiten
from support.reference.linear import filter_, grid, normalize, riesz
from support.reference.phase import congruency, monogenic
from support.reference.radial import spectrum

OPERATIONS = {
    "grid": grid,
    "normalize": normalize,
    "riesz": riesz,
    "monogenic": monogenic,
    "congruency": congruency,
    "whiten": whiten,
    "match": match,
    "filter": filter_,
    "spectrum": spectrum,
    "fsc": fsc,
}


def run(operation, volume, /, **parameters):
    """The result for a volume, or for frames indexed [frame, z, y, x], with no axis for a lone channel."""
    compute = OPERATIONS[operation]
    if volume.ndim == 4:
        results = [compute(frame, **parameters) for frame in volume]
        result = {"frames": results} if isinstance(results[0], dict) else np.stack(results, axis=1)
    else:
        result = compute(volume, **parameters)
    return result[0] if isinstance(result, np.ndarray) and len(result) == 1 else result
