"""format=png: the pixels show the result, in true proportions and within bounds."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from support.half_maps import half_maps
from support.volumes import SKEWED_STEPS, coloured_noise, noise, scene, wave_angle, with_steps

PAPER, CURVE, THRESHOLD = (0x1B, 0x1F, 0x27), (0x5C, 0xC8, 0xFF), (0xFF, 0xB3, 0x5C)
PLOT_LEFT, PLOT_RIGHT, PLOT_TOP, PLOT_BOTTOM = 76, 868, 56, 474
MAX_WIDTH, MAX_HEIGHT = 1400, 5000


def pixels(reply):
    assert reply.ok().headers.get_content_type() == "image/png"
    Image.open(io.BytesIO(reply.body)).verify()
    image = Image.open(io.BytesIO(reply.body))
    assert image.width <= MAX_WIDTH and image.height <= MAX_HEIGHT
    return np.asarray(image.convert("RGB")).astype(int)


def panels(reply):
    """The slices of a picture, in reading order: whatever is solid, and wider than a colour bar."""
    picture = pixels(reply)
    solid = ndimage.minimum_filter((picture != PAPER).any(axis=2), size=5)
    boxes = ndimage.find_objects(ndimage.label(ndimage.maximum_filter(solid, size=5))[0])
    return [
        picture[box] for box in boxes if box[1].stop - box[1].start > 12 and box[0].stop - box[0].start > 11
    ]


def unchanged(daemon, volume, **parameters):
    return daemon.post("filter", volume, bfactor=0, format="png", **parameters)


def at_voxels(panel, shape):
    """The colour in the middle of each voxel."""
    rows, columns = (
        ((np.arange(n) + 0.5) * size / n).astype(int) for n, size in zip(shape, panel.shape, strict=False)
    )
    return panel[np.ix_(rows, columns)]


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_the_three_middle_slices_are_shown_with_their_axes_up(daemon, dtype):
    volume = noise((9, 12, 15))
    slices = [volume[4, ::-1], volume[::-1, 6], volume[::-1, :, 7]]
    for panel, values in zip(panels(unchanged(daemon, volume, dtype=dtype)), slices, strict=True):
        assert correlation(at_voxels(panel, values.shape)[..., 0], values) > 0.995


def test_a_2d_image_is_one_panel_with_its_first_row_on_top(daemon):
    image = noise((11, 17))
    (panel,) = panels(unchanged(daemon, image))
    assert correlation(at_voxels(panel, image.shape)[..., 0], image) > 0.995


def test_slices_share_one_true_scale(daemon):
    sizes = [panel.shape[:2] for panel in panels(unchanged(daemon, scene((8, 20, 30)), dx=0.5, dy=1, dz=5))]
    assert sizes == [(160, 120), (320, 120), (320, 160)]


def test_skewed_voxels_make_a_parallelogram(daemon):
    x, y = (20 * SKEWED_STEPS[:, axis] for axis in (0, 1))
    panel = panels(unchanged(daemon, with_steps(scene((20, 20, 20)), SKEWED_STEPS)))[0]
    assert panel.shape[1] / panel.shape[0] == pytest.approx((x[0] + y[0]) / y[1], rel=0.02)
    assert (panel[2, 2] == PAPER).all() and (panel[-3, 8] != PAPER).any()


def test_only_the_first_frame_of_each_channel_is_drawn(daemon):
    volume = scene((6, 7, 8))
    alone = daemon.post("riesz", volume, format="png")
    series = daemon.post("riesz", np.stack([volume, noise(volume.shape)]), frames="first", format="png")
    assert len(panels(alone)) == 9
    assert all(map(np.array_equal, panels(alone), panels(series)))
    assert not np.array_equal(pixels(alone)[-32:], pixels(series)[-32:]), "the last line counts the frames"


def test_signed_values_are_warm_above_zero_and_cool_below(daemon):
    angle = wave_angle((8, 8, 16), (1, 0, 0))
    panel = panels(daemon.post("riesz", np.cos(angle), outputs="x", format="png"))[0]
    red, _, blue = at_voxels(panel, (8, 16))[0].T
    assert np.array_equal(np.sign(red - blue), np.sign(np.sin(angle[0, 0]).round(6)))


def test_phase_is_bright_on_a_ridge_and_dark_in_a_valley(daemon):
    wave = np.cos(wave_angle((8, 8, 16), (1, 0, 0)))
    reply = daemon.post("monogenic", wave, outputs="phase", boundary="periodic", format="png")
    lightness = at_voxels(panels(reply)[0], (8, 16))[0].sum(axis=1)
    assert (np.diff(lightness[:9]) < 0).all()


def test_a_complex_result_shows_its_log_magnitude(daemon):
    volume = coloured_noise((16, 16, 16), lambda r: np.exp(-12 * r))
    wanted = np.log(np.abs(np.fft.fftshift(np.fft.fftn(volume))))[8, ::-1]
    panel = panels(daemon.post("normalize", volume, by="none", format="png"))[0]
    assert correlation(at_voxels(panel, wanted.shape)[..., 1], wanted) > 0.98


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1000)])
def test_the_window_follows_the_values(daemon, scale, offset):
    volume = scene((8, 9, 10))
    plain, moved = (panels(unchanged(daemon, v))[0] for v in (volume, volume * scale + offset))
    assert np.abs(plain - moved).max() <= 2


def test_a_hot_voxel_does_not_darken_the_rest(daemon):
    image = noise((64, 64))
    image[5, 5] = 1e4
    assert panels(unchanged(daemon, image))[0].std() > 30


def test_a_lone_point_is_shown_and_rounding_noise_is_not(daemon):
    image = np.zeros((61, 67), np.float32)
    image[20, 30] = 7
    shown = at_voxels(panels(unchanged(daemon, image))[0], image.shape)[..., 0]
    assert np.array_equal(shown, image / 7 * 255)


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (1, 1, 9), (1, 9, 1), (9, 1, 1), (9, 1, 7), (9, 7, 1), (1, 1, 300_000)]
)
@pytest.mark.parametrize("fill", [np.zeros, np.ones, noise])
def test_lines_planes_and_constants_make_one_panel(daemon, shape, fill):
    assert len(panels(unchanged(daemon, fill(shape)))) == 1
    for operation in ("congruency", "normalize", "grid", "spectrum"):
        assert pixels(daemon.post(operation, fill(shape), format="png")).std() > 0


@pytest.mark.parametrize("spacing", [{"dz": 1e4}, {"dx": 1e-4}, {"spacing": 1e-15}, {"spacing": 1e15}])
def test_any_spacing_gives_a_bounded_picture_with_the_data_in_it(daemon, spacing):
    picture = pixels(unchanged(daemon, scene((5, 6, 7)), **spacing))
    assert (np.ptp(picture, axis=2) == 0).sum() > 12 * 320


def test_a_slice_too_small_for_the_common_scale_gets_its_own(daemon):
    assert panels(unchanged(daemon, scene((5, 6, 8)), dz=1e4))[0].shape[:2] == (240, 320)


def test_forty_channels_fit(daemon):
    names = [
        "".join(letters)
        for n in (1, 2, 3, 4)
        for letters in np.array(list("xyz"))[list(np.ndindex((3,) * n))]
    ]
    assert len(panels(daemon.post("riesz", scene((8, 8, 8)), outputs=names[:40], format="png"))) == 120


def plotted(table, column):
    """A column without shell 0, and without the shells past Nyquist or the nearly empty ones at the end."""
    counts = np.array(table["count"])
    last = np.flatnonzero(counts >= 0.05 * counts.max())[-1]
    if "nyquist" in table:
        last = np.searchsorted(table["frequency"], table["nyquist"])
    return np.array(table[column][1 : last + 1])


def curve_of(picture, colour=CURVE):
    """Columns of the plot from 0 to 1, and the curve's height in each, from 0 to 1."""
    rows, columns = np.nonzero(np.abs(picture - colour).max(axis=2) < 12)
    rows, columns = rows[rows >= PLOT_TOP - 2], columns[rows >= PLOT_TOP - 2]
    heights = ndimage.mean(rows, columns, np.unique(columns))
    return (np.unique(columns) - PLOT_LEFT) / (PLOT_RIGHT - PLOT_LEFT), (PLOT_BOTTOM - heights) / (
        PLOT_BOTTOM - PLOT_TOP
    )


def test_the_spectrum_is_plotted_on_a_log_scale(daemon):
    volume = coloured_noise((32, 32, 32), lambda r: np.exp(-9 * r))
    table = daemon.post("spectrum", volume).json
    frequency, decades = plotted(table, "frequency"), np.log10(plotted(table, "power"))
    across, up = curve_of(pixels(daemon.post("spectrum", volume, format="png")))
    low, high = np.floor(decades.min()), np.ceil(decades.max())
    assert np.ptp(across) > 0.9
    assert up == pytest.approx(
        (np.interp(across * frequency[-1], frequency, decades) - low) / (high - low), abs=0.01
    )


def test_the_fsc_is_plotted_with_its_thresholds_and_crossings(daemon):
    signal = coloured_noise((32, 32, 32), lambda r: 30 * np.exp(-14 * r))
    halves = {"reference": signal + noise(signal.shape, 1)}
    volume = signal + noise(signal.shape, 2)
    table = daemon.post("fsc", volume, **halves).json
    picture = pixels(daemon.post("fsc", volume, **halves, format="png"))
    low = min(0, np.floor(5 * min(plotted(table, "correlation"))) / 5)
    marked = (picture == THRESHOLD).all(axis=2)
    dots = ndimage.minimum_filter(marked, size=5)
    for level, resolution in table["resolution"].items():
        row = int(PLOT_BOTTOM + 0.5 - (float(level) - low) / (1 - low) * (PLOT_BOTTOM - PLOT_TOP))
        column = PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) / resolution / plotted(table, "frequency")[-1]
        assert marked[row].sum() > 350
        assert np.flatnonzero(dots[row]).mean() == pytest.approx(column, abs=1.5)


@pytest.mark.parametrize(
    ("column", "colour"),
    [("correlation", CURVE), ("masked", (0x8F, 0xD1, 0x8A)), ("randomized", (0xF0, 0x71, 0x78))],
)
def test_a_masked_fsc_is_plotted_with_its_further_curves(daemon, column, colour):
    maps = half_maps(64, 1)
    parts = {"reference": maps.two, "mask": maps.masks["tight"]}
    table = daemon.post("fsc", maps.one, **parts).json
    across, up = curve_of(pixels(daemon.post("fsc", maps.one, **parts, format="png")), colour)
    lowest = min(plotted(table, name).min() for name in ("correlation", "unmasked", "masked", "randomized"))
    low, frequency = min(0, np.floor(5 * lowest) / 5), plotted(table, "frequency")
    assert len(across) > 100
    wanted = np.interp(across * frequency[-1], frequency, plotted(table, column))
    assert low + up * (1 - low) == pytest.approx(wanted, abs=0.03)


def test_an_undefined_correlation_draws_thresholds_but_no_curve(daemon):
    zeros = np.zeros((2, 6, 6, 6), np.float32)
    picture = pixels(daemon.post("fsc", zeros, reference=zeros, frames="first", format="png"))
    assert (picture == THRESHOLD).all(axis=2).any()
    assert not (picture == CURVE).all(axis=2).any()


def test_a_spectrum_of_unit_magnitude_looks_flat(daemon):
    panel = panels(daemon.post("normalize", noise((9, 9, 9)), by="amplitude", format="png"))[0]
    assert len(np.unique(at_voxels(panel, (9, 9)).reshape(-1, 3), axis=0)) == 2, "DC, and all the rest"
