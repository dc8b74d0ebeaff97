"""The monogenic signal and phase congruency."""

import numpy as np

from support.reference.frequencies import Transform, ratio, select
from support.reference.noise import noise_threshold


def band_signal(transform, gain):
    """The even part, then the three odd ones."""
    return np.stack([transform.filtered(gain), *(transform.filtered(-1j * u * gain) for u in transform.u)])


def signal_channels(signal):
    odd_length = np.linalg.norm(signal[1:], axis=0)
    channels = {
        "even": signal[0],
        "amplitude": np.linalg.norm(signal, axis=0),
        "phase": np.arctan2(odd_length, signal[0] + 0.0),  # adding 0.0 turns -0 into 0
    }
    for name, odd in zip("xyz", signal[1:], strict=True):
        channels |= {f"odd_{name}": odd, f"direction_{name}": ratio(odd, odd_length)}
    return channels


def monogenic(
    volume,
    outputs="amplitude,phase",
    wavelength=None,
    bandwidth=0.55,
    cutoff=0.45,
    boundary="mirror",
    **space,
):
    t = Transform(volume, boundary, **space)
    gain = t.log_gabor(wavelength or 8 * t.mean_spacing, bandwidth, cutoff)
    return select(signal_channels(band_signal(t, gain)).get, outputs)


def congruency(
    volume,
    outputs="congruency",
    scales=4,
    wavelength=None,
    multiplier=2.1,
    bandwidth=0.55,
    cutoff=0.45,
    threshold=None,
    noise_k=3,
    mask=None,
    boundary="mirror",
    **space,
):
    """Besides the daemon's channels it offers `amplitude` and `odd_x`.., those of the summed signal."""
    t = Transform(volume, boundary, **space)
    if np.ptp(t.volume) == 0:
        return select(lambda name: np.zeros_like(t.volume), outputs)
    finest = wavelength or 3 * t.mean_spacing
    bands = [(finest * multiplier**scale, bandwidth, cutoff) for scale in range(scales)]
    signals = np.stack([band_signal(t, t.log_gabor(*band)) for band in bands])
    even, odd = signals[:, 0], np.linalg.norm(signals[:, 1:], axis=1)
    if threshold is None:
        threshold = noise_threshold(t, bands, mask, noise_k)

    channels = signal_channels(signals.sum(0))
    eps = 1e-4 * t.volume.std()
    energy = channels["amplitude"]
    amplitudes = np.hypot(even, odd)
    total = amplitudes.sum(0)
    spread = (total / (amplitudes.max(0) + eps) - 1) / (scales - 1)
    weight = 1 / (1 + np.exp(10 * (0.5 - spread)))
    agreement = np.maximum(1 - 1.5 * np.arccos(np.minimum(1, energy / (total + eps))), 0)
    channels["congruency"] = weight * agreement * np.maximum(energy - threshold, 0) / (energy + eps)
    excesses = {
        "symmetry": np.abs(even) - odd,
        "bright": even - odd,
        "dark": -even - odd,
        "asymmetry": odd - np.abs(even),
    }
    for name, excess in excesses.items():
        channels[name] = np.maximum(excess.sum(0) - threshold, 0) / (total + eps)
    return select(channels.get, outputs)
