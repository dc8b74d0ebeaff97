"""whiten and match, which measure a radial spectrum and multiply by a function of it."""

import numpy as np
from scipy import ndimage

from support.reference.frequencies import Transform, as_volume, clipped
from support.reference.radial import Shells


def content(volume):
    """The slices that leave out a volume's flat faces, one after the other."""
    whole = [slice(0, n) for n in volume.shape]
    box, before = list(whole), None
    while box != before:
        before = list(box)
        for axis in range(3):
            planes = np.moveaxis(volume[tuple(box)], axis, 0)
            varied = box[axis].start + np.flatnonzero(np.ptp(planes, axis=(1, 2)))
            if not varied.size:
                return tuple(whole)
            box[axis] = slice(varied[0], varied[-1] + 1)
    return tuple(box if sum(side.stop - side.start > 1 for side in box) > 1 else whole)


def moments(values, weights=None):
    mean = np.average(values, weights=weights)
    return mean, np.sqrt(np.average((values - mean) ** 2, weights=weights)) if np.ptp(values) else 0


def faded(volume, weights):
    soft = weights
    for axis in range(3):
        soft = ndimage.convolve1d(soft, np.array([1, 2, 3, 4, 3, 2, 1]) / 16, axis, mode="nearest")
    return (volume - moments(volume, weights)[0]) * weights * soft**4


def finest_spacing(t):
    return t.d[t.live].min() if t.live.any() else 1


def shell_sums(t, width):
    """Number, frequency, count and summed power of the shells past 0, where white noise has its variance."""
    shells = Shells(t, width)
    power = shells.mean(np.abs(t.F) ** 2) * (t.volume.size / t.F.size if t.endless else 1) / t.F.size
    number = np.floor(shells.frequency / width + 0.5 + 1e-6).clip(1)
    return number[1:], shells.frequency[1:], shells.count[1:], (power * shells.count)[1:]


def rescaled(values, region, weights, mean, deviation):
    own_mean, own_deviation = moments(values[region], weights)
    return (values - own_mean) * (deviation / own_deviation if own_deviation else 0) + mean


def whiten(
    volume, mask=None, strength=1, lowpass=None, order=4, boundary="mirror", pad=None, clip=None, **geometry
):
    """The mask holds weights from 0 to 1."""
    t = Transform(volume, boundary, pad, clip=clip, **geometry)
    weights = None if mask is None else as_volume(mask)
    measured = t if mask is None else Transform(faded(t.volume, weights), "mirror", **geometry)
    longest_side = (np.array(t.volume.shape[::-1]) * t.d)[t.live].max(initial=1e-99)
    width = min(measured.shell_width, 1 / min(longest_side, 32 * finest_spacing(t)))
    number, frequency, count, sums = shell_sums(measured, width)
    if not sums.any():
        return np.zeros((1, *t.volume.shape))

    fine_axes = t.live & (t.d < 1.26 * finest_spacing(t))
    nyquist = np.floor(0.5 / t.d[fine_axes].max() / width + 1e-6)
    power, corners = sums / count, number > nyquist
    floor, emptiness = 1e-9 * power.max(), 0
    if sums[corners].any():
        level = sums[corners].sum() / count[corners].sum()
        share = level / (sums.sum() / (count.sum() + 1))
        emptiness = np.clip(np.log(2e-3 / share) / np.log(4), 0, 1)
        floor = max(floor, 30 * level * emptiness)
    at_nyquist = power[~corners][-1] if not corners.all() else 0
    power = np.maximum(power, np.where(corners, max(floor, at_nyquist), floor))
    power *= np.maximum(number / max(0.93 * nyquist, 1), 1) ** (16 * emptiness)

    gain = np.exp(-strength / 2 * np.interp(t.r, frequency, np.log(power / power.max())))
    gain[0, 0, 0] = strength == 0  # which keeps the smooth part
    if lowpass is not None:
        gain /= 1 + (t.r * lowpass) ** (2 * order)
    size = moments(t.volume)[1] or 1
    return rescaled(t.filtered(gain), ..., weights, 0, size ** (1 - strength))[None]


def band_powers(t, bands, width):
    """NaN for a band without bins or power."""
    _, frequency, count, sums = shell_sums(t, min(t.shell_width, width / 4))
    weight = np.maximum(1 - 1e-6 - ((frequency / width - bands[:, None]) / 2) ** 2, 0) ** 2 * frequency**2
    power = weight @ sums / np.where(weight @ count > 0, weight @ count, np.nan)
    return np.maximum(power, 1e-10 * t.volume.var()) if np.ptp(t.volume) else np.full(bands.size, np.nan)


def log_transfer(bands, own, wanted, rounding):
    ratio = np.log(wanted / own) / 2
    known = bands[np.isfinite(ratio) & (bands >= 3)]
    if not known.size:
        return np.zeros(bands.size)
    lowest = known[:6]
    most = 2 * (np.pi * 1.25 / 64) ** 2
    curvature = np.clip(np.polyfit(lowest**2, ratio[lowest], 1)[0], -most, most) if lowest.size > 1 else 0
    scale = np.mean((ratio[lowest] - curvature * lowest**2)[:2])
    gain = curvature * bands**2.0
    for band in bands[known[0] :]:
        nearest = known[known <= band][-1]
        blended = np.interp(band, [3, 7], [gain[band], ratio[nearest] - scale])
        not_rounding = np.log(max(1 - rounding / own[nearest], 1e-12)) / 2
        gain[band] = max(blended + not_rounding, 0) if blended > 0 else blended
    return np.minimum(gain, np.log(1000))


def match(
    volume,
    reference,
    mask=None,
    reference_geometry=None,
    strength=1,
    intensity="volume",
    boundary="mirror",
    pad=None,
    clip=None,
    **geometry,
):
    """The reference has the volume's geometry unless `reference_geometry` holds its own keywords."""
    t = Transform(volume, boundary, pad, clip=clip, **geometry)
    weights = None if mask is None else as_volume(mask)
    one_size = t.volume.shape == as_volume(reference).shape
    region = ... if one_size or mask is not None else content(as_volume(volume))
    own = Transform(t.volume[region] if mask is None else faded(t.volume, weights), "mirror", **geometry)
    inside = clipped(reference, clip)[... if one_size else content(as_volume(reference))]
    model = Transform(inside, "mirror", **(reference_geometry or geometry))

    width = 1 / (64 * max(finest_spacing(t), finest_spacing(model)))
    bands = np.arange(33 if finest_spacing(model) > 1.01 * finest_spacing(t) else 57)
    rounding = 1 / 12 if np.asarray(volume).dtype.kind in "iub" and mask is None else 0
    gain = log_transfer(bands, band_powers(own, bands, width), band_powers(model, bands, width), rounding)
    result = t.filtered(np.exp(strength * np.interp(t.r / width, bands, gain)))
    return (rescaled(result, region, weights, *moments(inside)) if intensity == "reference" else result)[None]
