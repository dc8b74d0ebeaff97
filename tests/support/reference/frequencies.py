"""The lattice of a volume, its frequencies, and its spectrum under each boundary."""

import numpy as np


def as_volume(array):
    array = np.asarray(array, np.float64)
    return array.reshape((1,) * (3 - array.ndim) + array.shape)


def clipped(volume, clip):
    low, high = (clip or ",").split(",")
    return np.clip(as_volume(volume), float(low or "-inf"), float(high or "inf"))


def ratio(numerator, denominator):
    """The quotient, and 0 where the denominator is."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def select(channels, outputs):
    return np.stack(
        [channels(name) for name in (outputs.split(",") if isinstance(outputs, str) else outputs)]
    )


def gram_matrix(shape, units="physical", spacing=1.0, dx=None, dy=None, dz=None, steps=None):
    """The dot products of the voxel steps, in x, y, z order."""
    if units == "index":
        return np.diag(1.0 / np.array(shape[::-1]) ** 2)
    if steps is None:
        sizes = zip((dx, dy, dz), np.broadcast_to(spacing, 3), strict=True)
        steps = np.diag([common if own is None else own for own, common in sizes])
    steps = np.asarray(steps, np.float64)
    gram = steps.T @ steps
    lengths = np.sqrt(np.diag(gram))
    live = np.array(shape[::-1]) > 1  # a single slice does not lean towards a next one
    leaning = (np.abs(gram) >= 1e-4 * np.outer(lengths, lengths)) & np.outer(live, live)
    return np.where(leaning, gram, np.diag(np.diag(gram)))


class Lattice:
    """The frequencies of a [z, y, x] shape in FFT order. Vectors have x, y, z along their first axis."""

    def __init__(self, shape, gram, average_nyquist=True):
        self.n = np.array(shape[::-1])
        self.gram = gram
        self.d = np.sqrt(np.diag(gram))
        self.live = self.n > 1
        self.mean_spacing = np.exp(np.log(self.d[self.live]).mean()) if self.live.any() else 1.0
        self.voxel_volume = np.sqrt(np.linalg.det(gram))

        cycles = [np.fft.ifftshift(np.arange(n) - n // 2) / n for n in shape]
        self.f = np.stack(np.meshgrid(*cycles, indexing="ij")[::-1])
        g = np.where(self.f == -0.5, 0, self.f) if average_nyquist else self.f
        m = np.tril(np.linalg.inv(np.linalg.cholesky(gram)))
        self.k = np.tensordot(m, g, 1)
        self.q = self.k**2 + np.tensordot(m**2, (self.f - g) ** 2, 1)
        self.r = np.sqrt(self.q.sum(0))
        self.u = ratio(self.k, self.r)

    def log_gabor(self, wavelength, bandwidth=0.55, cutoff=0.45):
        r = np.where(self.r > 0, self.r, 1)
        gain = np.exp(-(np.log(r * wavelength) ** 2) / (2 * np.log(bandwidth) ** 2)) * (self.r > 0)
        return gain / (1 + (np.linalg.norm(self.f, axis=0) / cutoff) ** 30) if cutoff else gain


def next_7_smooth(length):
    rest = length
    for prime in (2, 3, 5, 7):
        while rest % prime == 0:
            rest //= prime
    return length if rest == 1 else next_7_smooth(length + 1)


class Transform(Lattice):
    """The spectrum `F` of a volume under a boundary, with the lattice that it lies on and the way back."""

    def __init__(self, volume, boundary="periodic", pad=None, average_nyquist=True, clip=None, **geometry):
        self.volume = extended = clipped(volume, clip)
        shape = self.volume.shape
        self.boundary = boundary
        self.crop = tuple(slice(n) for n in shape)
        self.endless = boundary == "mirror" and pad is None
        if self.endless:  # one whole period
            extended = np.pad(self.volume, [(0, n if n > 1 else 0) for n in shape], "symmetric")
        elif boundary in ("mirror", "zero"):
            pad = 32 if pad is None else pad
            margins = [(pad, next_7_smooth(n + 2 * pad) - n - pad) if n > 1 else (0, 0) for n in shape]
            extended = np.pad(self.volume, margins, "symmetric" if boundary == "mirror" else "constant")
            self.crop = tuple(slice(low, low + n) for (low, _), n in zip(margins, shape, strict=True))
        super().__init__(extended.shape, gram_matrix(self.volume.shape, **geometry), average_nyquist)

        # Without its mean, a constant volume has exact zeros off DC.
        mean = extended.mean() if np.ptp(extended) else extended.flat[0]
        self.F = np.fft.fftn(extended - mean)
        self.F[0, 0, 0] = mean * extended.size
        self.smooth_part = -self._smooth_correction() if boundary == "smooth" else 0
        self.F -= self.smooth_part

    @property
    def shell_width(self):
        n = np.array(self.volume.shape[::-1]) if self.endless else self.n
        return (1 / (n * self.d))[self.live].max() if self.live.any() else 1

    def _smooth_correction(self):
        v = np.zeros_like(self.volume)
        for axis in range(3):
            faces, target = np.moveaxis(self.volume, 2 - axis, 0), np.moveaxis(v, 2 - axis, 0)
            jump = (faces[-1] - faces[0]) / self.d[axis] ** 2
            target[0] += jump
            target[-1] -= jump
        return ratio(np.fft.fftn(v), np.tensordot(1 / self.d**2, 2 - 2 * np.cos(2 * np.pi * self.f), 1))

    def filtered(self, multiplier):
        at_dc = np.ravel(multiplier)[0]
        result = np.fft.ifftn(self.F * multiplier + self.smooth_part * at_dc)
        rounding = 1e-10 * np.abs(self.volume).max() * np.abs(multiplier).max()
        assert np.abs(result.imag).max() <= rounding, "the multiplier is not Hermitian"
        return result.real[self.crop]
