"""The Riesz transform as a batch script on nibabel and CuPy, one process a file.

python -m bench.peers.script INPUT OUTPUT
"""

import sys

import cupy
import nibabel
import numpy as np

from bench.peers.with_cupy import Peer
from bench.workload import Shape


def main(source: str, target: str) -> None:
    image = nibabel.Nifti1Image.from_filename(source)
    volume = cupy.asarray(np.asarray(image.dataobj).T).astype(np.float32)  # transposed, it is in C order
    channels = cupy.stack(Peer(Shape(*image.shape)).riesz(volume)).get()
    nibabel.Nifti1Image(channels.T, image.affine).to_filename(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
