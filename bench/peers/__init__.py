"""What a capable user would write instead of freqnorm. All of it computes what freqnorm does."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from bench.workload import Shape

# The libraries on the GPU, and for each the module whose class Peer runs it.
PEERS = {"cupy": "bench.peers.with_cupy", "jax": "bench.peers.with_jax", "torch": "bench.peers.with_torch"}

# Takes the volumes and gives the channels, all on the device.
Function = Callable[..., Sequence[Any]]


class Library(Protocol):
    """One library at one shape."""

    version: str

    def __init__(self, shape: Shape) -> None: ...

    def compile(self, operation: str, volumes: list[Any]) -> None:
        """Does ahead of time what would be slow at the first call."""

    def variants(self, operation: str) -> dict[str, Callable[..., Function]]:
        """The ways to run an operation, by name. Each takes the volumes and sets its function up."""

    def upload(self, array: Any) -> Any: ...

    def wait(self, channels: Sequence[Any]) -> None: ...
