"""jax.jit of the array expressions."""

import functools
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp

from bench.peers import Function, tables
from bench.peers.expressions import Array, Arrays, whole
from bench.workload import Shape


class JaxArrays(Arrays):
    xp = jnp

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.inverse_scale = 1.0

    def inverse(self, spectrum: Array) -> Array:
        return jnp.fft.irfftn(spectrum, self.zyx)  # XLA always scales, and any other `norm` scales again

    def sum_into(self, size: int, index: Array, values: Array) -> Array:
        sums = jnp.zeros(size, values.dtype)
        return sums.at[index].add(values, mode="promise_in_bounds", wrap_negative_indices=False)


class Peer:
    version = f"JAX {jax.__version__}"

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.jitted: dict[str, Function] = {}
        self.device = jax.devices("gpu")[0]  # raises, where JAX itself would turn to the CPU
        jnp.fft.irfftn(jnp.fft.rfftn(jnp.ones((8, 8, 8)))).block_until_ready()  # loads cuFFT and cuBLAS

    def compile(self, operation: str, volumes: list[Array]) -> None:
        """Runs nothing: JAX would keep the memory."""
        lowered = jax.jit(whole(operation, JaxArrays(self.shape))).lower(self._tables(operation), *volumes)
        self.jitted[operation] = lowered.compile()

    def variants(self, operation: str) -> dict[str, Callable[..., Function]]:
        if operation not in self.jitted:
            return {}
        return {"jax.jit": lambda *_: functools.partial(self.jitted[operation], self._tables(operation))}

    def upload(self, array: Array) -> Array:
        return jax.device_put(array, self.device)

    def wait(self, channels: Sequence[Array]) -> None:
        jax.block_until_ready(channels)

    def _tables(self, operation: str) -> dict[str, Array]:
        return self.upload(tables.for_operation(operation, self.shape))
