"""CuPy with the kernels of cupy_kernels.cu, and transforms that neither copy nor scale."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cupy
import cupyx.scipy.fft
import numpy as np

from bench.peers import Function, tables
from bench.workload import THRESHOLD, Shape

Array = Any

BLOCK_THREADS = 256
BLOCKS_A_MULTIPROCESSOR = 8  # for sums, where each block ends with atomic additions


class Peer:
    version = f"CuPy {cupy.__version__}"

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.half = (shape.nz, shape.ny, shape.nx // 2 + 1)
        self.max_shells = shape.nx + 2
        constants = {
            "BAND_SHARPNESS": f"{tables.BAND_SHARPNESS}f",
            "CUTOFF": f"{tables.CUTOFF}f",
            "SCALES": len(tables.CONGRUENCY_WAVELENGTHS),
            "THRESHOLD": f"{THRESHOLD}f",
            "NX": shape.nx,
            "NY": shape.ny,
            "NZ": shape.nz,
            "NYQUIST_SHELL": tables.nyquist_shell(shape),
            "WIDTH": self.half[2],
        }
        source = Path(__file__).with_name("cupy_kernels.cu").read_text()
        module = cupy.RawModule(code=source, options=tuple(f"-D{n}={v}" for n, v in constants.items()))
        self._kernel = functools.cache(module.get_function)
        self._sweep_blocks = -(-shape.voxels // (4 * BLOCK_THREADS))
        multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]
        self._sum_blocks = min(self._sweep_blocks, BLOCKS_A_MULTIPROCESSOR * multiprocessors)

    def compile(self, operation: str, volumes: list[Array]) -> None:
        self.wait(getattr(self, operation)(*volumes))
        cupy.get_default_memory_pool().free_all_blocks()

    def variants(self, operation: str) -> dict[str, Callable[..., Function]]:
        return {"CuPy with kernels": lambda *_: getattr(self, operation)}

    def upload(self, array: Array) -> Array:
        return cupy.asarray(array)

    def wait(self, channels: Sequence[Array]) -> None:
        cupy.cuda.Device().synchronize()

    def grid(self, _: Array) -> list[Array]:
        channels = self._volumes(4)
        self._launch("grid", *channels)
        return channels

    def riesz(self, volume: Array) -> list[Array]:
        odd = self._spectra(3)
        self._launch("riesz", cupyx.scipy.fft.rfftn(volume), *odd)
        return [self._inverse(part) for part in odd]

    def monogenic(self, volume: Array) -> list[Array]:
        signal = self._band_signal(cupyx.scipy.fft.rfftn(volume), tables.MONOGENIC_WAVELENGTH)
        channels = self._volumes(2)
        self._launch("monogenic", *signal, *channels)
        return channels

    def congruency(self, volume: Array) -> list[Array]:
        """Keeps every scale and combines them once, which moves fewer bytes than running sums do."""
        moments, spectrum = cupy.zeros(2, np.float64), cupyx.scipy.fft.rfftn(volume)
        self._launch("moments", volume, moments, blocks=self._sum_blocks)
        signals = [part for w in tables.CONGRUENCY_WAVELENGTHS for part in self._band_signal(spectrum, w)]
        pointers = np.array([part.data.ptr for part in signals], np.uint64)
        channels = self._volumes(1)
        self._launch("congruency", cupy.asarray(pointers), moments, *channels)
        return channels

    def spectrum(self, volume: Array) -> list[Array]:
        sums = self._shell_sums("power_sums", cupyx.scipy.fft.rfftn(volume))
        return [sums[: self._shell_count] * self._shells["to_power"]]

    def whiten(self, volume: Array) -> list[Array]:
        spectrum, shells, count = cupyx.scipy.fft.rfftn(volume), self._shells, np.int32(self._shell_count)
        sums, log_gains = self._shell_sums("power_sums", spectrum), cupy.empty(self._shell_count, np.float32)
        limits = shells["corner_share"], shells["fall"]
        self._launch("log_gains", sums, shells["count"], *limits, count, log_gains, blocks=1)
        arguments = spectrum, shells["shell"], shells["frequency"], log_gains, count, sums
        self._launch("whitened_variance", *arguments, blocks=self._sum_blocks)
        self._launch("whiten", *arguments)
        return [self._inverse(spectrum)]

    def fsc(self, volume: Array, reference: Array) -> list[Array]:
        sums = self._shell_sums("correlation_sums", *map(cupyx.scipy.fft.rfftn, (volume, reference)))
        correlation = cupy.empty(self._shell_count, np.float64)
        self._launch("correlation", sums, np.int32(self._shell_count), correlation, blocks=1)
        return [correlation]

    @functools.cached_property
    def _shells(self) -> dict[str, Array]:
        host = tables.shells(self.shape)
        derived = {
            "shell": host["shell"].astype(np.int16),
            "to_power": 1 / (host["count"].astype(np.float64) * self.shape.voxels),
        }
        return {name: cupy.asarray(table) for name, table in (host | derived).items()}

    @property
    def _shell_count(self) -> int:
        return self._shells["count"].size

    def _launch(self, name: str, *arguments: Any, blocks: int = 0) -> None:
        self._kernel(name)((blocks or self._sweep_blocks,), (BLOCK_THREADS,), arguments)

    def _volumes(self, count: int) -> list[Array]:
        return [cupy.empty(self.shape.zyx, np.float32) for _ in range(count)]

    def _spectra(self, count: int) -> list[Array]:
        return [cupy.empty(self.half, np.complex64) for _ in range(count)]

    def _inverse(self, spectrum: Array) -> Array:
        return cupyx.scipy.fft.irfftn(spectrum, self.shape.zyx, norm="forward", overwrite_x=True)

    def _band_signal(self, spectrum: Array, wavelength: float) -> list[Array]:
        parts = self._spectra(4)
        self._launch("band", spectrum, np.float32(wavelength), *parts)
        return [self._inverse(part) for part in parts]

    def _shell_sums(self, kernel: str, *spectra: Array) -> Array:
        sums = cupy.zeros(3 * self.max_shells, np.float64)
        self._launch(kernel, *spectra, self._shells["shell"], sums, blocks=self._sum_blocks)
        return sums
