"""Seeded volumes for tests. Shapes are [z, y, x]; vectors and the columns of `steps` are x, y, z."""

import numpy as np

# A triclinic cell: no right angle and no two equal sides.
SKEWED_STEPS = np.array([[1.1, 0.35, -0.4], [0.0, 0.9, 0.5], [0.0, 0.0, 1.6]])


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def scene(shape, seed=0):
    """A ball and a ramp with noise in every band: edges to find, and faces that do not match."""
    z, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in shape), indexing="ij")
    ball = (x - 0.45) ** 2 + (y - 0.4) ** 2 + (z - 0.3) ** 2 < 0.15
    return (6 * ball + 2 * x + y - 1.5 * z + 0.5 * noise(shape, seed)).astype(np.float32)


def wave_angle(shape, cycles):
    """The angle of a plane wave with whole numbers of cycles along x, y and z."""
    position = np.indices(shape)[::-1]
    return 2 * np.pi * sum(m * at / n for m, at, n in zip(cycles, position, shape[::-1], strict=True))


def radial_frequency(shape):
    """Cycles per voxel of each bin, in FFT order."""
    return np.sqrt(sum(f**2 for f in np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij")))


def coloured_noise(shape, amplitude, seed=0):
    """White noise whose spectrum is multiplied by `amplitude`, a function of the radial frequency."""
    spectrum = np.fft.fftn(noise(shape, seed).astype(np.float64)) * amplitude(radial_frequency(shape))
    return np.fft.ifftn(spectrum).real.astype(np.float32)


def with_steps(volume, steps):
    """A float32 NRRD file, the simplest that can state any voxel steps."""
    directions = " ".join("({},{},{})".format(*step) for step in np.transpose(steps))
    header = (
        "NRRD0004\ntype: float\ndimension: 3\nspace: right-anterior-superior\n"
        f"sizes: {' '.join(map(str, volume.shape[::-1]))}\nspace directions: {directions}\n"
        "endian: little\nencoding: raw\n\n"
    )
    return header.encode() + volume.astype("<f4").tobytes()
