"""NumPy results. The memory of the last large one that was dropped is used again, because fresh pages cost
more than a GPU's work and its copies together."""

import collections
import math

import numpy as np

# malloc() itself reuses smaller blocks.
REUSED_BYTES = range(32 << 20, (1 << 30) + 1)

SPARE: collections.deque[np.ndarray] = collections.deque(maxlen=1)


class Loan:
    """The base of a result and of all its views."""

    def __init__(self, memory: np.ndarray, shape: tuple[int, ...], dtype: str) -> None:
        self.memory, self.spare = memory, SPARE
        self.__array_interface__ = memory.view(dtype).reshape(shape).__array_interface__

    def __del__(self) -> None:
        self.spare.append(self.memory)


def take(size: int) -> np.ndarray:
    try:
        spare = SPARE.pop()
    except IndexError:
        return np.empty(size, np.uint8)
    return spare if spare.size == size else np.empty(size, np.uint8)


def allocate(shape: tuple[int, ...], dtype: str) -> tuple[np.ndarray, int]:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    array = np.asarray(Loan(take(size), shape, dtype)) if size in REUSED_BYTES else np.empty(shape, dtype)
    return array, array.ctypes.data
