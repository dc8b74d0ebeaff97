"""The process's contexts: one for each GPU that it has used, and one for the CPU, each opened when needed."""

import os
import threading

from . import _host_memory, _native

ENGINES = ("auto", "cuda", "cpu")  # as in enum freqnorm_engine


class Contexts:
    def __init__(self) -> None:
        self.engine, self.device, self.limits = "auto", 0, (0, 0, 0)
        self.opened: dict[int | None, object] = {}  # by GPU; None has the CPU alone
        self.lock = threading.Lock()
        self.forked = False
        self.cuda_process: int | None = None  # in which a context started CUDA

    def of(self, device: int | None, engine: str | None) -> object:
        """For arrays on that GPU, or with None on the host, and a job with that `engine`."""
        if device is None and "cpu" not in (engine, self.engine):
            device = self.device
        return self.opened.get(device) or self.open(device)

    def open(self, device: int | None) -> object:
        with self.lock:
            if device not in self.opened:
                try:
                    self.opened[device] = self.open_engine("cpu" if device is None else self.engine, device)
                except RuntimeError:  # in a child, also if it was another library that started CUDA
                    if not self.forked or self.engine == "cuda":
                        raise
                    self.opened[device] = self.open_engine("cpu", device)
            return self.opened[device]

    def open_engine(self, engine: str, device: int | None) -> object:
        if engine != "cpu" and self.cuda_process not in (None, os.getpid()):
            raise RuntimeError("CUDA does not survive fork(); start this process with spawn or forkserver")
        context = _native.open_context(ENGINES.index(engine), str(device or 0), *self.limits)
        if _native.has_gpu(context):
            self.cuda_process = os.getpid()
        return context

    def start_over_in_child(self) -> None:
        """The contexts' threads are not there."""
        self.opened, self.lock, self.forked = {}, threading.Lock(), True


CONTEXTS = Contexts()
os.register_at_fork(after_in_child=CONTEXTS.start_over_in_child)


def configure(
    *, engine: str = "auto", device: int = 0, threads: int = 0, streams: int = 0, device_memory_bytes: int = 0
) -> None:
    """Replaces the settings of all later calls. Those that are left out go back to their defaults.

    engine: "auto" takes the GPU, and the CPU for what that cannot hold; or "cuda", or "cpu".
    device: the GPU that works on files and on arrays in host memory.
    threads: of the CPU engine and the readers; 0 is one for each CPU.
    streams: how many threads' calls run on one GPU at a time; 0 counts as 1.
    device_memory_bytes: the most working memory on one GPU; 0 is the whole card.
    """
    if engine not in ENGINES:
        raise ValueError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    limits = (threads, streams, device_memory_bytes)
    _native.open_context(ENGINES.index("cpu"), str(device), *limits)  # refuses bad values now, without CUDA
    with CONTEXTS.lock:
        CONTEXTS.engine, CONTEXTS.device, CONTEXTS.limits, CONTEXTS.opened = engine, device, limits, {}


def trim() -> None:
    """Gives back the memory and the plans that are kept for later calls, on the host and on each GPU."""
    _host_memory.SPARE.clear()
    for context in list(CONTEXTS.opened.values()):
        _native.trim(context)
