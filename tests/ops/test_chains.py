"""A chain gives what separate requests give, and its parameters go to the right steps."""

import numpy as np
import pytest

from support.accuracy import assert_map_near, assert_near, result_of
from support.jobs import BOUNDARIES
from support.volumes import SKEWED_STEPS, noise, scene, with_steps

SHAPE = (14, 21, 24)
SPACING = {"dx": 0.7, "dy": 1.1, "dz": 1.5}


def separately(daemon, steps, volume, parts=None, **common):
    """Each step on the npy result of the one before, whose channels are then frames."""
    for operation, parameters in steps:
        given = (parts or {}).get(operation, {})
        frames = "first" if volume.ndim == 4 else None
        result = result_of(daemon.post(operation, volume, frames=frames, **parameters, **given, **common))
        if isinstance(result, np.ndarray):
            volume = result.reshape(-1, *result.shape[-3:]) if result.ndim > 4 else result
    return result


def chained(daemon, steps, volume, **common):
    numbered = {f"{i}.{name}": value for i, (_, own) in enumerate(steps, 1) for name, value in own.items()}
    frames = "first" if getattr(volume, "ndim", 3) == 4 else None
    return daemon.post(",".join(name for name, _ in steps), volume, frames=frames, **numbered, **common)


LOWPASS = ("filter", {"lowpass": 4})
CHAINS = [
    [LOWPASS, ("monogenic", {"outputs": "even,odd_y,amplitude"})],
    [LOWPASS, ("filter", {"bfactor": -8})],
    [("filter", {"highpass": 9}), LOWPASS],
    [LOWPASS, ("filter", {"highpass": 9}), ("filter", {"power": 1}), ("riesz", {})],
    [("riesz", {}), LOWPASS],
    [("riesz", {"outputs": "xx,yz"}), ("riesz", {"outputs": "z,x"})],
    [("monogenic", {"outputs": "even,odd_x"}), LOWPASS],
    [("monogenic", {"outputs": "amplitude,even"}), LOWPASS],
    [("whiten", {}), LOWPASS],
    [("filter", {"bfactor": 3}), ("whiten", {})],
    [("filter", {"lowpass": 0.2, "units": "index"}), ("riesz", {})],
]


def names(steps):
    return ",".join(name for name, _ in steps)


@pytest.mark.parametrize("boundary", [None, *BOUNDARIES])
@pytest.mark.parametrize("steps", CHAINS, ids=names)
def test_a_chain_gives_what_separate_requests_give(daemon, steps, boundary):
    volume = scene(SHAPE) + 3
    expected = separately(daemon, steps, volume, boundary=boundary, **SPACING)
    assert_near(chained(daemon, steps, volume, boundary=boundary, **SPACING).array, expected)


@pytest.mark.parametrize("first", BOUNDARIES)
@pytest.mark.parametrize("second", BOUNDARIES)
def test_each_step_may_have_its_own_boundary(daemon, first, second):
    steps = [("filter", {"lowpass": 5, "boundary": first}), ("filter", {"bfactor": 9, "boundary": second})]
    assert_near(chained(daemon, steps, scene(SHAPE)).array, separately(daemon, steps, scene(SHAPE)))


@pytest.mark.parametrize("boundary", ["periodic", "mirror"])
def test_skewed_voxels(daemon, boundary):
    file = with_steps(scene(SHAPE), SKEWED_STEPS)
    between = daemon.post("filter", file, lowpass=4, boundary=boundary).ok().body
    expected = daemon.post("riesz", between, boundary=boundary, format="npy").array
    chain = daemon.post("filter,riesz", file, lowpass=4, boundary=boundary, format="npy")
    assert_near(chain.array, expected)


@pytest.mark.parametrize("scale", [1e-20, 1e15])
@pytest.mark.parametrize(("spacing", "power"), [(1, 2), (1e-3, 4), (1e3, -4)])
def test_the_volume_between_may_have_any_size(daemon, scale, spacing, power):
    steps = [("filter", {"power": power}), ("monogenic", {"outputs": "amplitude"})]
    volume = scene(SHAPE) * np.float32(scale)
    expected = separately(daemon, steps, volume, spacing=spacing)
    assert_near(chained(daemon, steps, volume, spacing=spacing).array, expected)


def test_channels_become_frames_behind_those_of_the_input(daemon):
    frames = np.stack([scene(SHAPE, seed) for seed in range(2)])
    steps = [("riesz", {}), ("monogenic", {"outputs": "even,amplitude"})]
    reply = chained(daemon, steps, frames)
    assert (reply.info["frames"], reply.info["channels"]) == (6, ["even", "amplitude"])
    assert_near(reply.array, separately(daemon, steps, frames))


def test_congruency_finds_the_threshold_of_the_step_before(daemon):
    between = daemon.post("filter", scene(SHAPE), lowpass=3).array
    alone = daemon.post("congruency", between)
    chain = daemon.post("filter,congruency", scene(SHAPE), lowpass=3)
    assert_map_near(chain.array, alone.array)
    assert chain.info["parameters"]["congruency.threshold"] == pytest.approx(
        alone.info["parameters"]["threshold"]
    )


def test_a_table_or_a_spectrum_may_end_a_chain(daemon):
    volume = scene(SHAPE)
    tables = [
        separately(daemon, steps := [("riesz", {}), ("spectrum", {})], volume),
        chained(daemon, steps, volume).json,
    ]
    assert_near(*(np.array([frame["power"] for frame in table["frames"]]) for table in tables))
    steps = [LOWPASS, ("normalize", {"by": "none"})]
    assert_near(chained(daemon, steps, volume).array, separately(daemon, steps, volume))


def test_a_part_goes_to_every_step_that_takes_it(daemon):
    volume, reference, mask = scene(SHAPE), scene(SHAPE, 3) + noise(SHAPE, 4), scene(SHAPE) > 2
    steps = [LOWPASS, ("match", {}), ("whiten", {})]
    parts = {"match": {"reference": reference, "mask": mask}, "whiten": {"mask": mask}}
    chain = chained(daemon, steps, volume, reference=reference, mask=mask)
    assert_near(chain.array, separately(daemon, steps, volume, parts))
    chained(daemon, steps, volume).problem(400, "reference")
    daemon.post("filter,riesz", volume, mask=mask, lowpass=4).problem(400, "mask")


@pytest.mark.parametrize("last", ["monogenic", "spectrum"])
def test_gaps_pass_through_a_chain_and_are_counted_once(daemon, last):
    volume = np.where(scene(SHAPE, 1) > 2, scene(SHAPE), np.nan).astype("f4")
    steps = [LOWPASS, (last, {"outputs": "amplitude"} if last == "monogenic" else {})]
    reply, expected = chained(daemon, steps, volume), separately(daemon, steps, volume)
    assert reply.info["nonfinite"] == np.isnan(volume).sum()
    if last == "spectrum":
        assert_near(np.array(reply.json["power"]), expected["power"])
    else:
        np.testing.assert_array_equal(np.isnan(reply.array), np.isnan(volume))
        assert_near(np.nan_to_num(reply.array), np.nan_to_num(expected))


def test_clip_applies_to_the_input_and_dtype_to_the_last_step(daemon):
    volume = scene(SHAPE)
    expected = separately(
        daemon, [("filter", {"bfactor": -20}), ("riesz", {"outputs": "y"})], np.clip(volume, 1, 5)
    )
    result = daemon.post("filter,riesz", volume, bfactor=-20, clip="1,5", outputs="y", dtype="float16").array
    assert result.dtype == np.float16
    assert_near(result, expected, 1e-3)


def test_the_info_has_each_steps_parameters_under_its_prefix(daemon):
    info = daemon.post("filter,monogenic", scene(SHAPE), **{"filter.lowpass": 4}, wavelength=6).ok().info
    assert info["operation"] == "filter,monogenic"
    expected = {"filter.lowpass": 4, "monogenic.wavelength": 6, "filter.boundary": "mirror", "dx": 1}
    assert expected.items() <= info["parameters"].items()
    twice = daemon.post("filter,filter", scene(SHAPE), **{"filter.lowpass": 4}).ok().info["parameters"]
    assert twice["1.lowpass"] == twice["2.lowpass"] == 4


@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        ("filter,whiten?lowpass=4", 400, ["prefix", "filter.lowpass"]),
        ("riesz,monogenic?pad=4", 400, ["prefix", "riesz.pad"]),
        ("filter,filter?lowpass=4", 400, ["prefix", "1.lowpass"]),
        ("filter,riesz?riesz.lowpass=4", 400, ["unknown", "filter.lowpass"]),
        ("filter,riesz?whiten.lowpass=4", 400, ["unknown"]),
        ("filter,riesz?3.pad=4", 400, ["unknown"]),
        ("filter,riesz?lowpass=4&filter.lowpass=5", 400, ["twice"]),
        ("filter,riesz?lowpass=4&filter.clip=0,1", 400, ["whole job"]),
        ("filter,riesz", 400, ["at least one"]),
        ("filter,monogenic?lowpass=4&wavelength=0.1", 400, ["monogenic.wavelength"]),
        ("spectrum,riesz", 400, ["cannot follow"]),
        ("normalize,riesz", 400, ["cannot follow"]),
        ("riesz,grid", 400, ["cannot follow"]),
        ("riesz,", 404, ["no operation"]),
        ("riesz,nothing", 404, ["nothing"]),
        (",".join(["whiten"] * 9), 413, ["8 steps"]),
        (",".join(["riesz"] * 7), 413, ["fewer outputs"]),
    ],
)
def test_a_bad_chain_is_refused_with_its_cause(daemon, request_, status, words):
    daemon.request("POST", f"/v1/{request_}", with_steps(noise((4, 5, 6)), np.eye(3))).problem(status, *words)


def test_the_widest_chain_works(daemon):
    volume = noise((4, 5, 6))
    four = {f"{step}.outputs": "x,y,z,xx" for step in range(1, 5)}
    assert daemon.post(",".join(["riesz"] * 5), volume, **four).array.shape == (3, 256, 4, 5, 6)


@pytest.mark.parametrize("first", [{"lowpass": 4}, {"power": 1}], ids=str)
def test_a_result_too_small_for_float16_is_refused_though_transforms_cancel(daemon, first):
    steps = [("filter", first), ("monogenic", {"outputs": "amplitude"})]
    assert chained(daemon, steps, 1e-12 * noise(SHAPE), dtype="float16").status == 422
    assert chained(daemon, steps, 1e-4 * noise(SHAPE), dtype="float16").array.any()
    assert not chained(daemon, steps, 0 * noise(SHAPE), dtype="float16").array.any()


def test_a_gain_that_is_huge_along_a_coarse_axis_does_not_overflow_the_next_step(daemon):
    steps = [("filter", {"power": -8}), ("monogenic", {"outputs": "amplitude", "wavelength": 5000})]
    spacing = {"dx": 0.3, "dy": 0.3, "dz": 400}
    expected = separately(daemon, steps, noise(SHAPE), **spacing)
    assert_near(chained(daemon, steps, noise(SHAPE), **spacing).array, expected)
