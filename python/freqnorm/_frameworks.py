"""How each framework hands over an array, orders its work and allocates a result. None is imported here."""

import functools
import sys
from typing import Any

import numpy as np

from . import _host_memory


class NumPyArray:
    """An input, and the base of the others. Its results are made in host memory."""

    source: Any  # a DLPack capsule, or an object with the buffer protocol
    device: int | None = None  # its GPU
    stream = 0  # on which its framework queues work

    def __init__(self, array: Any) -> None:
        if hasattr(array, "filled"):  # what is masked is no data
            array = array.astype(np.result_type(array, np.float32)).filled(np.nan)
        self.source = array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())

    def wait(self) -> None:
        """For the work that is queued on `stream`."""

    def allocate(self, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        """An array and its address."""
        return _host_memory.allocate(shape, dtype)

    def adopt(self, result: Any) -> Any:
        """What allocate() gave, once it is filled, as an array of this framework."""
        return result


class CuPyArray(NumPyArray):
    def __init__(self, array: Any) -> None:
        self.cupy, self.place = sys.modules["cupy"], array.device
        self.device = self.place.id
        with self.place:
            self.queue = self.cupy.cuda.get_current_stream()
            self.source = array.__dlpack__(stream=-1)
        self.stream = self.queue.ptr

    def wait(self) -> None:
        self.queue.synchronize()

    def allocate(self, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        with self.place:
            result = self.cupy.ndarray(shape, dtype)
        return result, result.data.ptr


class TorchTensor(NumPyArray):
    def __init__(self, tensor: Any) -> None:
        self.torch = torch = sys.modules["torch"]
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError("the tensor requires a gradient, and freqnorm gives none; pass tensor.detach()")
        self.tensor = tensor.float() if tensor.dtype is torch.bfloat16 else tensor
        if tensor.is_neg():  # a sign that is not in the memory
            self.tensor = self.tensor.resolve_neg()
        # Both calls do what __dlpack__() and cuda.current_stream() do, without their layers of Python.
        self.source = torch.utils.dlpack.to_dlpack(self.tensor)
        if tensor.is_cuda:
            self.device = tensor.get_device()
            self.stream = torch._C._cuda_getCurrentRawStream(self.device)

    def wait(self) -> None:
        self.torch.cuda.current_stream(self.device).synchronize()

    def allocate(self, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        if self.device is None:
            return super().allocate(shape, dtype)
        result = self.tensor.new_empty(shape, dtype=getattr(self.torch, dtype))
        return result, result.data_ptr()

    def adopt(self, result: Any) -> Any:
        return self.torch.from_numpy(result) if self.device is None else result


class JaxArray(NumPyArray):
    """JAX does not show its streams, so each array is waited for."""

    def __init__(self, array: Any) -> None:
        self.jax = sys.modules["jax"]
        if isinstance(array, self.jax.core.Tracer):
            raise TypeError("JAX cannot trace freqnorm; call it outside jit, or through jax.pure_callback")
        if len(array.devices()) > 1:
            raise ValueError("the array is spread over several devices; put it on one with jax.device_put")
        (self.place,) = array.devices()
        array = array.astype("float32") if array.dtype.name == "bfloat16" else array
        self.source = array.block_until_ready().__dlpack__()
        if self.place.platform != "cpu":
            self.device = self.place.local_hardware_id

    def allocate(self, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        if self.device is None:
            return super().allocate(shape, dtype)
        with self.jax.default_device(self.place), self.jax.ensure_compile_time_eval():
            result = self.jax.numpy.zeros(shape, dtype, device=self.place).block_until_ready()
        return result, result.unsafe_buffer_pointer()

    def adopt(self, result: Any) -> Any:
        return self.jax.device_put(result, self.place) if self.device is None else result


FRAMEWORKS = {
    "numpy": NumPyArray,
    "cupy": CuPyArray,
    "torch": TorchTensor,
    "jax": JaxArray,
    "jaxlib": JaxArray,
}


@functools.cache
def framework_of(kind: type) -> type[NumPyArray] | None:
    """Of an array's class, or of one that it is derived from."""
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((FRAMEWORKS[package] for package in packages if package in FRAMEWORKS), None)
