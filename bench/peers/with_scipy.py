"""NumPy, with SciPy's threaded transforms."""

import numpy as np
import scipy.fft

from bench.peers import Function, tables
from bench.peers.expressions import EXPRESSIONS, Array, Arrays
from bench.workload import Shape


class SciPyArrays(Arrays):
    xp = np

    def __init__(self, shape: Shape, threads: int) -> None:
        super().__init__(shape)
        self.threads = threads

    def forward(self, volume: Array) -> Array:
        return scipy.fft.rfftn(volume, workers=self.threads)

    def inverse(self, spectrum: Array) -> Array:
        return scipy.fft.irfftn(spectrum, self.zyx, norm="forward", overwrite_x=True, workers=self.threads)


def set_up(operation: str, shape: Shape, threads: int) -> Function:
    return EXPRESSIONS[operation](SciPyArrays(shape, threads), tables.for_operation(operation, shape))
