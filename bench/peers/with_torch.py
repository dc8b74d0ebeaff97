"""The array expressions in PyTorch: eager, compiled, and compiled as a CUDA graph."""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch

from bench.peers import Function, tables
from bench.peers.expressions import EXPRESSIONS, Array, Arrays, whole
from bench.workload import Shape

GRAPH_MAX_VOXELS = 1 << 22  # above it the launches hide behind the work
# Tuning would double the compilation, and choose by chance while the other peers prepare on the same GPU.
COMPILER_OPTIONS: dict[str, Any] = {"triton.autotune_pointwise": False}

# Only the transforms are complex here, and those are cuFFT's in any case.
warnings.filterwarnings("ignore", "Torchinductor does not support code generation for complex")


class TorchArrays(Arrays):
    xp = torch

    def sum_into(self, size: int, index: Array, values: Array) -> Array:
        return values.new_zeros(size).index_add_(0, index, values)


class OnePlanArrays(TorchArrays):
    """PyTorch splits a transform of axes 0, 1 and 2 in two, with copies between, which pays only at some
    lengths. Behind a batch axis it is one plan of cuFFT."""

    def forward(self, volume: Array) -> Array:
        return torch.fft.rfftn(volume[None], dim=(1, 2, 3))[0]

    def inverse(self, spectrum: Array) -> Array:
        return torch.fft.irfftn(spectrum[None], self.zyx, dim=(1, 2, 3), norm="forward")[0]


class PairArrays(OnePlanArrays):
    """Holds a spectrum as pairs of floats, since torch.compile generates no code for complex numbers."""

    def forward(self, volume: Array) -> Array:
        return torch.view_as_real(super().forward(volume))

    def inverse(self, spectrum: Array) -> Array:
        return super().inverse(torch.view_as_complex(spectrum))

    def times(self, spectrum: Array, gain: Array) -> Array:
        return spectrum * gain[..., None]

    def minus_i(self, gain: Array) -> Array:
        return gain[..., None] * (1 - 2 * torch.arange(2, device=gain.device))

    def times_imaginary(self, spectrum: Array, gain: Array) -> Array:
        return spectrum.flip(-1) * gain

    def real_product(self, one: Array, two: Array) -> Array:
        return one[..., 0] * two[..., 0] + one[..., 1] * two[..., 1]


def as_graph(function: Function, *volumes: Array) -> Function:
    """What mode="reduce-overhead" does, less its copy of the inputs."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        channels = function(*volumes)

    def replay(*_: Array, keeps_tables_alive: Function = function) -> Sequence[Array]:
        graph.replay()
        return channels

    return replay


class Peer:
    version = f"PyTorch {torch.__version__}"

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.compiled: dict[str, Function] = {}
        split = TorchArrays(shape)
        split.inverse(split.forward(torch.zeros(shape.zyx).cuda()))  # plans that no compilation will make

    def compile(self, operation: str, volumes: list[Array]) -> None:
        expression = whole(operation, PairArrays(self.shape))
        function = torch.compile(expression, dynamic=False, fullgraph=True, options=COMPILER_OPTIONS)
        self.wait(function(self._tables(operation), *volumes))
        self.compiled[operation] = function
        torch.cuda.empty_cache()

    def variants(self, operation: str) -> dict[str, Callable[..., Function]]:
        def eager(arrays: Arrays) -> Callable[..., Function]:
            return lambda *_: EXPRESSIONS[operation](arrays, self._tables(operation))

        def compiled(*_: Array) -> Function:
            return functools.partial(self.compiled[operation], self._tables(operation))

        variants = {
            "PyTorch": eager(OnePlanArrays(self.shape)),
            "PyTorch, split": eager(TorchArrays(self.shape)),
        }
        if operation in self.compiled:
            variants["torch.compile"] = compiled
            if self.shape.voxels <= GRAPH_MAX_VOXELS:
                variants["torch.compile with a graph"] = lambda *volumes: as_graph(compiled(), *volumes)
        return variants

    def upload(self, array: Array) -> Array:
        return torch.from_numpy(array).cuda()

    def wait(self, channels: Sequence[Array]) -> None:
        torch.cuda.synchronize()

    def _tables(self, operation: str) -> dict[str, Array]:
        return {name: self.upload(t) for name, t in tables.for_operation(operation, self.shape).items()}
