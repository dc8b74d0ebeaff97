"""Decoding and encoding each format at 256x256x192, beside its usual Python library.

Ours is timed from a body in memory to voxels that the engine can take, and from a result to the pieces that
the socket sends. A library is timed on a file in the page cache, with its fastest gzip level.
"""

import importlib.util
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np

SHAPE = (192, 256, 256)
PEER_SECONDS = 0.3  # a library's best time is taken from the runs that fit in this, or from one


@dataclass
class Timing:
    work: str
    ms: float
    peer: str
    peer_ms: float
    memcpy_ms: float
    extra_bytes: int  # beyond the body and the result


@dataclass
class Case:
    name: str
    module: str
    read: Callable[[Path], np.ndarray]
    write: Callable[[Path, np.ndarray], object]
    encodes: bool = True


def read_nifti(path: Path) -> np.ndarray:
    return np.asarray(importlib.import_module("nibabel").load(path, mmap=False).dataobj).T


def write_nifti(path: Path, volume: np.ndarray) -> None:
    importlib.import_module("nibabel").Nifti1Image(volume.T, np.eye(4)).to_filename(path)


def read_mrc(path: Path) -> np.ndarray:
    with importlib.import_module("mrcfile").open(path) as file:
        return file.data


def write_mrc(path: Path, volume: np.ndarray) -> None:
    importlib.import_module("mrcfile").write(path, volume, overwrite=True)


def read_nrrd(path: Path) -> np.ndarray:
    return importlib.import_module("nrrd").read(str(path), index_order="C")[0]


def write_nrrd(path: Path, volume: np.ndarray, encoding: str) -> None:
    nrrd = importlib.import_module("nrrd")
    nrrd.write(str(path), volume, {"encoding": encoding}, compression_level=1, index_order="C")


def read_tiff(path: Path) -> np.ndarray:
    return importlib.import_module("tifffile").imread(path)


def write_tiff(path: Path, volume: np.ndarray, **options: object) -> None:
    importlib.import_module("tifffile").imwrite(path, volume, **options)


CASES = [
    Case("npy", "numpy", np.load, np.save),
    Case("nii", "nibabel", read_nifti, write_nifti),
    Case("nii.gz", "nibabel", read_nifti, write_nifti),
    Case("mrc", "mrcfile", read_mrc, write_mrc),
    Case("mrc.gz", "mrcfile", read_mrc, write_mrc),
    Case("nrrd", "nrrd", read_nrrd, partial(write_nrrd, encoding="raw")),
    Case("gz.nrrd", "nrrd", read_nrrd, partial(write_nrrd, encoding="gzip")),
    Case("tiff", "tifffile", read_tiff, partial(write_tiff, imagej=True, metadata={"axes": "ZYX"})),
    Case("deflate.tiff", "tifffile", read_tiff, partial(write_tiff, compression="zlib"), encodes=False),
]


def best_ms(work: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < PEER_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def measure_case(case: Case, volume: np.ndarray, folder: Path, program: Path) -> Iterator[Timing]:
    theirs, ours, voxels = folder / f"theirs.{case.name}", folder / f"ours.{case.name}", folder / "voxels"
    write_ms = best_ms(lambda: case.write(theirs, volume))
    command = [program, theirs, voxels, *([ours] if case.encodes else [])]
    timed = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if not np.array_equal(np.fromfile(voxels, "f4"), volume.ravel()):
        raise RuntimeError(f"{case.name} was decoded wrongly")
    if case.encodes and not np.array_equal(case.read(ours), volume):
        raise RuntimeError(f"{case.name} was encoded wrongly")

    peer_ms = {"decode": best_ms(lambda: case.read(theirs))} | ({"encode": write_ms} if case.encodes else {})
    for step, ms in peer_ms.items():
        extra_bytes = timed[f"{step}_bytes"]
        yield Timing(
            f"{step} {case.name}", timed[f"{step}_ms"], case.module, ms, timed["memcpy_ms"], extra_bytes
        )


def measure(scratch: Path, program: Path) -> Iterator[Timing]:
    """Leaves out the formats whose library is not installed."""
    volume = np.random.default_rng(0).standard_normal(SHAPE, np.float32)
    for case in CASES:
        if importlib.util.find_spec(case.module):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                yield from measure_case(case, volume, Path(folder), program)


if __name__ == "__main__":
    for timing in measure(Path(tempfile.gettempdir()), Path(sys.argv[1])):
        print(json.dumps(asdict(timing)), flush=True)
