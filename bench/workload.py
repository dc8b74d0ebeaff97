"""The shapes, inputs and parameters that the sections and the peers agree on."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from support import volumes

Parameters = dict[str, Any]


class Shape(NamedTuple):
    nx: int
    ny: int
    nz: int

    @classmethod
    def parse(cls, text: str) -> "Shape":
        return cls(*map(int, text.split("x")))

    @property
    def zyx(self) -> tuple[int, int, int]:
        return self.nz, self.ny, self.nx

    @property
    def voxels(self) -> int:
        return self.nx * self.ny * self.nz

    def __str__(self) -> str:
        return f"{self.nx}x{self.ny}x{self.nz}"


SMALL = Shape(64, 64, 64)
MRI = Shape(256, 256, 192)
DEVICE_SHAPES = [
    SMALL,
    Shape(128, 128, 128),
    MRI,
    Shape(240, 240, 155),
    Shape(182, 218, 182),
    Shape(197, 233, 189),
    Shape(512, 512, 512),
]

THRESHOLD = 0.2  # of congruency; most of the unit noise passes it, so that a check sees values

# The work that the peers do too, with the parameters that make freqnorm do the same: their transforms
# are periodic, and they measure no noise.
PEER_WORK: dict[str, Parameters] = {
    "riesz": {},
    "congruency": {"boundary": "periodic", "threshold": THRESHOLD},
    "monogenic": {"boundary": "periodic"},
    "whiten": {"boundary": "periodic"},
    "spectrum": {},
    "fsc": {},
    "grid": {},
}

# Every operation with as few parameters as it accepts.
DEFAULT_WORK: dict[str, Parameters] = {
    "grid": {},
    "normalize": {},
    "riesz": {},
    "monogenic": {},
    "congruency": {},
    "whiten": {},
    "match": {},
    "filter": {"lowpass": 4},
    "spectrum": {},
    "fsc": {},
}

TAKES_REFERENCE = {"match", "fsc"}


def assignments(parameters: Parameters) -> list[str]:
    return [f"{name}={value}" for name, value in parameters.items()]


def peer_work(operation: str) -> str:
    """For a row's name, which so shows what is not at its default."""
    return " ".join([operation, *assignments(PEER_WORK[operation])])


def noise(shape: Shape, seed: int = 0) -> np.ndarray:
    return volumes.noise(shape.zyx, seed)


def scan(shape: Shape) -> np.ndarray:
    """Noise in the type and range that a scanner stores."""
    return (100 * noise(shape) + 1000).astype(np.int16)


class Inputs(NamedTuple):
    """Two files of noise that is partly correlated."""

    volume: Path
    reference: Path

    @classmethod
    def named(cls, folder: Path, shape: Shape, extension: str = "npy") -> "Inputs":
        return cls(*(folder / f"{part}-{shape}.{extension}" for part in cls._fields))

    @classmethod
    def write(cls, folder: Path, shape: Shape) -> "Inputs":
        inputs, volume = cls.named(folder, shape), noise(shape)
        np.save(inputs.volume, volume)
        np.save(inputs.reference, volume + noise(shape, seed=1))
        return inputs

    def parts(self, operation: str) -> dict[str, Path]:
        return self._asdict() if operation in TAKES_REFERENCE else {"volume": self.volume}
