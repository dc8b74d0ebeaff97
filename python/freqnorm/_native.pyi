from collections.abc import Callable
from typing import Any

def describe() -> str: ...
def open_context(engine: int, devices: str, threads: int, streams: int, memory_bytes: int, /) -> object: ...
def has_gpu(context: object, /) -> bool: ...
def trim(context: object, /) -> None: ...

# Gives what `allocate` made, or a table as JSON; and the info as JSON.
def run_on_arrays(
    context: object,
    operation: str,
    settings: list[tuple[str, str]],
    buffers_or_capsules: tuple[Any, ...],
    frames: str | None,
    allocate: Callable[[tuple[int, ...], str], tuple[Any, int]],
    stream: int,
    wants_info: bool,
    /,
) -> tuple[Any, str]: ...

# Gives a file with its media type, and the info as JSON.
def run_on_files(
    context: object,
    operation: str,
    settings: list[tuple[str, str]],
    files: tuple[bytes | None, ...],
    names: tuple[str | None, ...],
    result_name: str | None,
    wants_info: bool,
    /,
) -> tuple[tuple[bytearray, str], str]: ...
