"""Frequency-space operations on 3D volumes, on an NVIDIA GPU or the CPU.

Each takes a NumPy, CuPy, PyTorch or JAX array indexed [z, y, x], a nibabel image, or a file's path.
"""

from . import _functions
from ._call import run
from ._contexts import configure, trim

__version__ = _functions.DESCRIPTION["version"]
__all__ = ["configure", "run", "trim"]

globals().update(_functions.FUNCTIONS)
__all__ += list(_functions.FUNCTIONS)
