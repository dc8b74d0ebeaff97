"""fsc against simulated truth and RELION: the correction of a mask, the resolution and its status."""

import csv
import shutil
import subprocess

import numpy as np
import pytest

from support.accuracy import check
from support.half_maps import VOXEL, half_maps, mrc_bytes, shell_numbers
from support.volumes import SKEWED_STEPS, coloured_noise, noise, scene

LEVELS = ("0.143", "0.5")


def fsc(daemon, one, two, mask=None):
    return daemon.post("fsc", one, reference=two, mask=mask, spacing=VOXEL).json


def shell_of(resolution, n):
    return n * VOXEL / resolution


def true_crossing(maps, weights):
    """The shell at which signal / (signal + noise) is 0.143, had the mask only taken noise away."""
    shells = shell_numbers(maps.truth.shape).ravel()
    signal = np.bincount(shells, np.abs(np.fft.fftn(maps.truth)).ravel() ** 2) / np.bincount(shells)
    curve = signal / (signal + np.var(maps.one - maps.truth) * np.sum(weights**2))
    last = np.argmax(curve < 0.143) - 1
    return last + (curve[last] - 0.143) / (curve[last] - curve[last + 1])


@pytest.mark.parametrize(("n", "seed"), [(64, 1), (75, 2)])
def test_a_soft_mask_gives_the_resolution_of_the_signal_against_the_noise_inside_it(daemon, n, seed):
    maps = half_maps(n, seed)
    table = fsc(daemon, maps.one, maps.two, maps.masks["soft"])
    for name, weights in (("resolution", maps.masks["soft"]), ("unmasked_resolution", np.ones((n, n, n)))):
        assert shell_of(table[name]["0.143"], n) == pytest.approx(true_crossing(maps, weights), abs=1)
    assert table["status"] == dict.fromkeys(LEVELS, "resolved")
    assert table["unmasked"] == pytest.approx(fsc(daemon, maps.one, maps.two)["correlation"], abs=1e-5)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_hard_mask_claims_nothing_past_where_the_signal_ends(daemon, seed):
    shape, last = (64, 64, 64), 14
    signal = coloured_noise(shape, lambda _: 15 * (shell_numbers(shape) <= last), seed)
    mask = coloured_noise(shape, lambda r: np.exp(-((r / 0.06) ** 2)), 9) > 0
    table = fsc(daemon, signal + noise(shape, 11), signal + noise(shape, 12), mask)
    assert min(table["masked"][:32]) > 0.143, "the mask alone correlates the halves"
    assert last <= shell_of(table["resolution"]["0.143"], 64) <= last + 6


def relion_curves(folder, maps, mask):
    for name, volume in {"half1": maps.one, "half2": maps.two, "mask": mask}.items():
        (folder / f"{name}.mrc").write_bytes(mrc_bytes(volume))
    command = f"relion_postprocess --i half1.mrc --i2 half2.mrc --mask mask.mrc --angpix {VOXEL} --force_mask"
    subprocess.run([*command.split(), "--o", "./postprocess"], cwd=folder, check=True, capture_output=True)
    lines = (folder / "postprocess.star").read_text().split("data_fsc")[1].split("data_")[0].splitlines()
    names = [line.split()[0].removeprefix("_rln") for line in lines if line.startswith("_rln")]
    rows = np.loadtxt(line for line in lines if line.strip()[:1].isdigit())
    return dict(zip(names, rows.T, strict=True))


@pytest.mark.skipif(not shutil.which("relion_postprocess"), reason="no relion_postprocess")
@pytest.mark.parametrize("mask", ["soft", "hard", "tight"])
@pytest.mark.parametrize(("n", "seed"), [(64, 1), (80, 2), (96, 3)])
def test_the_resolution_is_within_a_shell_of_relion(daemon, tmp_path, n, seed, mask):
    maps = half_maps(n, seed)
    theirs = relion_curves(tmp_path, maps, maps.masks[mask])
    table = fsc(daemon, maps.one, maps.two, maps.masks[mask])
    inside = slice(1, n // 2)
    for column in ("unmasked", "masked"):
        wanted = theirs[f"FourierShellCorrelation{column.title()}Maps"]
        assert table[column][inside] == pytest.approx(wanted[inside], abs=0.02)
    for level in LEVELS:
        # RELION names the last shell above the threshold, so its curve crosses before the next.
        last = np.argmax(theirs["FourierShellCorrelationCorrected"] < float(level)) - 1
        assert abs(np.floor(shell_of(table["resolution"][level], n)) - last) <= 1


@pytest.mark.parametrize(
    ("shape", "steps"),
    [((20, 24, 22), None), ((17, 15, 19), SKEWED_STEPS), ((12, 16, 14), SKEWED_STEPS), ((1, 40, 33), None)],
)
def test_every_column_is_that_of_the_float64_reference_on_every_run(daemon, shape, steps):
    signal = scene(shape)
    parts = {
        "reference": signal + noise(shape, 1),
        "mask": np.clip(scene(shape, 5) / 6, 0, 1),
        "steps": steps,
    }
    replies = [check(daemon, "fsc", signal + noise(shape, 2), **parts) for _ in range(2)]
    assert replies[0].body == replies[1].body
    assert replies[0].json["randomized"] != replies[0].json["masked"]


def test_csv_has_the_further_columns_after_the_usual_ones(daemon):
    maps = half_maps(64, 1)
    parts = {"reference": maps.two, "mask": maps.masks["tight"]}
    table = daemon.post("fsc", maps.one, **parts).json
    names, *rows = csv.reader(daemon.post("fsc", maps.one, format="csv", **parts).text.splitlines())
    assert names == ["frequency", "correlation", "count", "unmasked", "masked", "randomized"]
    assert np.array(rows, float).T.tolist() == [table[name] for name in names]


@pytest.mark.parametrize("shape", [(32, 32, 32), (4, 4, 4), (1, 32, 32), (1, 1, 64)])
@pytest.mark.parametrize("masked", [False, True])
def test_equal_halves_reach_nyquist(daemon, shape, masked):
    volume = noise(shape)
    table = fsc(daemon, volume, volume, noise(shape, 1) > -1 if masked else None)
    assert table["status"] == dict.fromkeys(LEVELS, "nyquist")
    assert table["resolution"] == dict.fromkeys(LEVELS)
    assert table.get("randomized_from") is None


@pytest.mark.parametrize("shape", [(8, 8, 8), (24, 24, 24), (20, 31, 40), (1, 96, 96), (1, 1, 256)])
@pytest.mark.parametrize(("masked", "mean"), [(False, 0), (True, 0), (True, 5)])
def test_unrelated_noise_is_uncorrelated(daemon, shape, masked, mean):
    mask = scene(shape) > 2 if masked else None
    for seed in range(10):
        table = fsc(daemon, noise(shape, seed) + mean, noise(shape, 100 + seed) + mean, mask)
        assert table["status"] == dict.fromkeys(LEVELS, "uncorrelated")
        assert table["resolution"] == dict.fromkeys(LEVELS)


@pytest.mark.parametrize("mask", [None, "soft", "tight"])
@pytest.mark.parametrize(("n", "noise_level"), [(24, 0.6), (24, 1.5), (48, 3)])
def test_a_real_pair_is_correlated_however_small_or_noisy(daemon, n, noise_level, mask):
    for seed in range(5):
        maps = half_maps(n, seed, noise_level)
        assert fsc(daemon, maps.one, maps.two, maps.masks.get(mask))["status"]["0.143"] != "uncorrelated"


def test_the_solvent_of_a_real_pair_is_uncorrelated(daemon):
    for seed in range(5):
        maps = half_maps(48, seed)
        assert fsc(daemon, maps.one, maps.two, maps.masks["soft"] == 0)["status"]["0.143"] == "uncorrelated"


def test_the_status_is_by_threshold(daemon):
    signal, shape = 0.6 * noise((32, 32, 32)), (32, 32, 32)  # a correlation of 0.26 in every shell
    table = fsc(daemon, signal + noise(shape, 1), signal + noise(shape, 2))
    assert table["status"] == {"0.143": "nyquist", "0.5": "uncorrelated"}


@pytest.mark.parametrize("dip", [[1], [2], [3, 4], [1, 2, 3], [6]])
def test_a_dip_in_low_shells_is_not_the_resolution(daemon, dip):
    maps = half_maps(64, 1)
    in_dip = np.isin(shell_numbers(maps.one.shape), dip)
    spoilt = maps.two + coloured_noise(maps.one.shape, lambda _: 300 * in_dip, seed=7)
    table = fsc(daemon, maps.one, spoilt)
    assert max(table["correlation"][shell] for shell in dip) < 0.5
    assert table["resolution"] == pytest.approx(fsc(daemon, maps.one, maps.two)["resolution"], rel=1e-4)


def test_a_rise_at_high_frequencies_is_not_the_resolution(daemon):
    maps = half_maps(64, 1)
    shared = coloured_noise(maps.one.shape, lambda r: 3 * (r > 0.42), seed=7)
    table = fsc(daemon, maps.one + shared, maps.two + shared)
    assert table["resolution"] == pytest.approx(fsc(daemon, maps.one, maps.two)["resolution"], rel=1e-4)
