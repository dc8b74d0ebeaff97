"""What users rely on: symmetry, invariance to contrast, and the statistics of noise."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.accuracy import MAPS, assert_map_near, assert_near, check
from support.jobs import IN_SPACE, OPERATIONS, required, thorough
from support.volumes import SKEWED_STEPS, coloured_noise, noise, scene, with_steps

SHAPE = (14, 17, 20)
CUBE = (64, 64, 64)
SCALAR_OPERATIONS = [operation for operation in IN_SPACE if operation != "riesz"]


def assert_same(operation, result, expected):
    if operation == "congruency":
        assert_map_near(result, expected)
    else:
        assert_near(result, expected, 2e-5)


@pytest.mark.parametrize("axis", [-1, -2, -3])
@pytest.mark.parametrize("operation", SCALAR_OPERATIONS)
def test_flipping_the_input_flips_the_result(daemon, operation, axis):
    volume = scene(SHAPE)
    parameters = required(operation, volume) | {"dx": 0.8, "dz": 2}
    plain, flipped = (daemon.post(operation, v, **parameters).array for v in (volume, np.flip(volume, axis)))
    assert_same(operation, flipped, np.flip(plain, axis))


@pytest.mark.parametrize("component", [0, 1, 2])
def test_flipping_an_axis_also_negates_its_riesz_component(daemon, component):
    volume, axis = noise(SHAPE), -1 - component
    expected = np.flip(daemon.post("riesz", volume).array, axis)
    expected[component] *= -1
    assert_near(daemon.post("riesz", np.flip(volume, axis)).array, expected)


@pytest.mark.parametrize("order", [(0, 2, 1), (2, 1, 0), (1, 2, 0)], ids=str)
@pytest.mark.parametrize("operation", IN_SPACE)
def test_transposing_the_input_transposes_the_result(daemon, operation, order):
    def result_as_if_stored(order):
        volume = scene(SHAPE)
        parameters = required(operation, volume)
        if "reference" in parameters:
            parameters["reference"] = parameters["reference"].transpose(order)
        parameters |= zip(("dz", "dy", "dx"), np.take([2.0, 1.1, 0.8], order), strict=True)
        if operation == "riesz":
            parameters["outputs"] = ["zyx"[order.index(axis)] for axis in range(3)]
        result = daemon.post(operation, volume.transpose(order).copy(), **parameters).array
        return np.moveaxis(result, [-3, -2, -1], np.array(order) - 3)

    assert_same(operation, result_as_if_stored(order), result_as_if_stored((0, 1, 2)))


@pytest.mark.parametrize(("scale", "offset"), [(1e-20, 0), (1e20, 0), (1, 1000)])
def test_congruency_ignores_contrast_and_brightness(daemon, scale, offset):
    volume = np.round(scene((24, 28, 30)) * 4096) / 4096 + np.float32(20)  # stays exact with 1000 added
    plain = daemon.post("congruency", volume, outputs=MAPS).array
    assert plain[0].max() > 0.2
    assert_map_near(daemon.post("congruency", volume * np.float32(scale) + offset, outputs=MAPS).array, plain)


def test_congruency_tells_edges_from_bright_and_dark_ridges(daemon):
    volume = 0.02 * noise((12, 12, 128))
    volume[..., 24] += 4
    volume[..., 56] -= 4
    volume[..., 96:] += np.minimum(np.arange(1, 33), 2)
    maps = daemon.post("congruency", volume, outputs="bright,dark,asymmetry,phase,congruency").array
    bright, dark, asymmetry, phase, congruency = maps.mean(axis=(1, 2))
    assert (bright.argmax(), dark.argmax(), 64 + asymmetry[64:].argmax()) == (24, 56, 96)
    np.testing.assert_allclose(phase[[24, 96, 56]], [0, np.pi / 2, np.pi], atol=0.1)
    assert congruency[[24, 56, 96]].min() > 0.4


def test_the_smooth_boundary_finds_no_edge_at_the_face_of_a_ramp(daemon):
    ramp = np.linspace(0, 1, 64, dtype="f4") + 0.01 * noise((16, 16, 64))
    periodic, smooth = (
        daemon.post("congruency", ramp, boundary=name).array for name in ("periodic", "smooth")
    )
    assert periodic[..., 0].mean() > 0.3
    assert smooth[..., 0].mean() < periodic[..., 0].mean() / 5


@pytest.mark.parametrize(
    ("shape", "least"), [((96, 96, 96), 0.007), ((1, 768, 768), 0.005), ((1, 1, 1 << 18), 0.004)], ids=str
)
def test_about_8_in_1000_voxels_of_white_noise_pass_the_threshold(daemon, shape, least):
    assert least < (daemon.post("congruency", noise(shape), boundary="periodic").array > 0).mean() < 0.009


def test_white_noise_has_its_variance_in_every_shell(daemon):
    table = daemon.post("spectrum", 3 * noise(CUBE)).json
    standard_errors = (np.array(table["power"]) / 9 - 1) / np.sqrt(2 / np.array(table["count"]))
    assert np.abs(standard_errors).max() < 5


def test_whitened_coloured_noise_is_flat(daemon):
    white = daemon.post("whiten", coloured_noise(CUBE, lambda r: 50 / (1 + (r / 0.1) ** 2)) + 100).array
    assert white.var() == pytest.approx(1, abs=0.02)
    assert white.mean() == pytest.approx(0, abs=1e-5)
    power = daemon.post("spectrum", white, boundary="mirror").json["power"][3:32]
    np.testing.assert_allclose(power, np.mean(power), rtol=0.08)


def test_the_fsc_of_two_half_maps_crosses_where_it_was_built_to(daemon):
    # With unit noise the correlation is SNR / (1 + SNR): 0.5 at an SNR of 1, and 0.143 at 1/6.
    signal = coloured_noise(CUBE, lambda r: np.exp(-15 * (r - 0.25)))
    table = daemon.post("fsc", signal + noise(CUBE, 1), reference=signal + noise(CUBE, 2), spacing=1.5).json
    assert table["resolution"]["0.5"] == pytest.approx(1.5 / 0.25, rel=0.02)
    assert table["resolution"]["0.143"] == pytest.approx(1.5 / (0.25 + np.log(6) / 30), rel=0.02)


def test_every_downward_crossing_is_listed_up_to_nyquist(daemon):
    def agreement(r):
        return np.where((r < 0.15) | ((r > 0.25) & (r < 0.35)) | ((r > 0.45) & (r < 0.6)), 1, -1)

    table = daemon.post("fsc", noise(CUBE), reference=coloured_noise(CUBE, agreement)).json
    np.testing.assert_allclose(table["crossings"]["0.5"], [0.15, 0.35], atol=1 / 64)
    assert table["resolution"]["0.5"] == pytest.approx(1 / table["crossings"]["0.5"][0])


def test_a_request_gives_the_same_bytes_alone_and_under_load(daemon):
    def run(job):
        operation, shape = job
        volume = scene(shape)
        return daemon.post(operation, volume, **thorough(operation, volume)).ok().body

    jobs = [(operation, shape) for operation in OPERATIONS for shape in [(40, 45, 48), SHAPE]]
    alone = {job: run(job) for job in jobs}
    with ThreadPoolExecutor(8) as pool:
        differing = [
            job for job, body in zip(jobs * 3, pool.map(run, jobs * 3), strict=True) if body != alone[job]
        ]
    assert not differing


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(150, 256, 256), (201, 233, 197)])
def test_volumes_larger_than_the_cache_give_the_same_bytes_under_load(daemon, shape):
    # Here the blocks of one launch hand slices to each other, through memory that is used many times over.
    volume = noise(shape)

    def run(operation):
        return daemon.post(operation, volume).ok().body

    alone = {operation: check(daemon, operation, volume).body for operation in ["riesz", "whiten"]}
    alone["congruency"] = run("congruency")
    operations = [*alone] * 4
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda operation: run(operation) == alone[operation], operations))


@pytest.mark.parametrize("skewed", ["volume", "reference"])
def test_the_fsc_of_a_skewed_volume_and_a_bare_array_has_the_skewed_shells(daemon, skewed):
    steps = SKEWED_STEPS / np.linalg.norm(SKEWED_STEPS, axis=0)
    parts = {"volume": scene(SHAPE), "reference": scene(SHAPE, seed=1)}
    expected = check(
        daemon,
        "fsc",
        parts["volume"],
        reference=parts["reference"],
        steps=steps,
    )
    parts[skewed] = with_steps(parts[skewed], steps)
    table = daemon.post("fsc", parts["volume"], reference=parts["reference"], format="json").json
    assert table["count"] == expected.json["count"]
    assert table["correlation"] == pytest.approx(expected.json["correlation"], abs=1e-5)
