"""Decides whether a result is right, within the accuracy that docs/maths.md promises."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from bench.workload import Parameters
from support import accuracy, reference
from support.client import Client, Reply

SAMPLE_VOXELS = 4096
TABLE_COLUMNS = {"spectrum": "power", "fsc": "correlation"}
RELATIVE_BOUNDS = {
    "grid": accuracy.GRID_BOUND,
    "whiten": accuracy.RADIAL_GAIN_BOUND,
    "match": accuracy.RADIAL_GAIN_BOUND,
}


def channels(operation: str, result: Any) -> np.ndarray:
    """A volume or a table, the daemon's or the reference's, with one flat row for each channel."""
    if operation in TABLE_COLUMNS:
        return np.array([result[TABLE_COLUMNS[operation]]], np.float64)
    return result.reshape(len(result) if result.ndim > 3 else 1, -1)


def sample(channel: Any) -> Any:
    """Voxels from all over a channel, for comparing results that are too large to pass around."""
    flat = channel.reshape(-1)
    return flat[:: flat.shape[0] // SAMPLE_VOXELS | 1]


def samples(result: Iterable[np.ndarray]) -> np.ndarray:
    return np.array([sample(channel) for channel in result])


def load_parts(parts: dict[str, Path]) -> dict[str, np.ndarray]:
    return {name: np.load(path, mmap_mode="r") for name, path in parts.items()}


def expected(operation: str, parts: dict[str, Path], parameters: Parameters) -> np.ndarray:
    """The float64 reference's channels for npy files."""
    return channels(operation, reference.OPERATIONS[operation](**load_parts(parts), **parameters))


def post(client: Client, operation: str, parts: dict[str, Path], parameters: Parameters) -> Reply:
    files = {name: path.read_bytes() for name, path in parts.items()}
    return client.post(operation, files.pop("volume"), **files, **parameters).ok()


def served(client: Client, operation: str, parts: dict[str, Path], parameters: Parameters) -> np.ndarray:
    """The channels that a server gives."""
    if operation in TABLE_COLUMNS:
        return channels(operation, post(client, operation, parts, parameters).json)
    return channels(operation, post(client, operation, parts, parameters | {"format": "npy"}).array)


def saved(operation: str, path: Path) -> np.ndarray:
    """The channels in a JSON or npy file."""
    if operation in TABLE_COLUMNS:
        return channels(operation, json.loads(path.read_text()))
    return channels(operation, np.load(path, mmap_mode="r"))


def require(who: str, operation: str, result: np.ndarray, wanted: np.ndarray, slack: float = 1) -> None:
    """Raises AssertionError. `slack` widens a relative bound, where either side is less precise."""
    bound = slack * RELATIVE_BOUNDS.get(operation, accuracy.LINEAR_BOUND)
    for channel, wanted_channel in zip(result, wanted, strict=True):
        if operation == "congruency":
            accuracy.assert_map_near(channel, wanted_channel, f"{operation} of {who}")
        else:
            accuracy.assert_near(channel, wanted_channel, bound, f"{operation} of {who}")


def agree(operation: str, one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two float32 results can both be right: they may lie on either side of the truth."""
    try:
        require("one", operation, one, other, slack=2)
    except (AssertionError, ValueError):
        return False
    return True
