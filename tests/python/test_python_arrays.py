"""On NumPy arrays the package gives what the daemon gives for the same array as an npy file."""

import ctypes
import inspect
import json

import numpy as np
import pytest

from support.environment import BINARY, ENGINE
from support.volumes import noise

pytestmark = pytest.mark.unsanitized

VOLUME, OTHER = noise((9, 12, 14), 0), noise((9, 12, 14), 1)
MASK = np.indices(VOLUME.shape)[2] > 3


def assert_same(result, wanted):
    assert (type(result), result.shape, result.dtype) == (np.ndarray, wanted.shape, wanted.dtype)
    np.testing.assert_allclose(result, wanted, rtol=0, atol=1e-5 * np.nanmax(np.abs(wanted)))


def test_riesz_of_a_cosine_is_a_sine(freqnorm):
    phase = 2 * np.pi * np.indices((4, 6, 32))[2] / 16
    (x, y, z), info = freqnorm.riesz(np.cos(phase), return_info=True)
    np.testing.assert_allclose([x, y, z], [np.sin(phase), 0 * phase, 0 * phase], atol=1e-5)
    assert (info["channels"], info["engine"]) == (["x", "y", "z"], ENGINE)


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("grid", {}),
        ("normalize", {}),
        ("riesz", {"outputs": ["xx", "z"], "dtype": "float16"}),
        ("monogenic", {"wavelength": np.float32(4.5), "boundary": None}),
        ("congruency", {"mask": MASK, "scales": np.int64(2)}),
        ("whiten", {}),
        ("match", {"reference": OTHER[1:]}),
        ("filter", {"lowpass": 4, "dz": 3}),
    ],
)
def test_each_function_gives_the_daemons_result(freqnorm, daemon, operation, arguments):
    assert_same(
        getattr(freqnorm, operation)(VOLUME, **arguments), daemon.post(operation, VOLUME, **arguments).array
    )


LAYOUTS = {
    "transposed": VOLUME.T,
    "flipped and stepped": VOLUME[::-1, ::2, ::-3],
    "broadcast and read-only": np.broadcast_to(VOLUME[0], VOLUME.shape),
    "big-endian": VOLUME.astype(">f8"),
    "unaligned field": np.rec.fromarrays([MASK, VOLUME])["f1"],
    "bool": VOLUME > 0,
    "image": VOLUME[0],
    "line": VOLUME[0, 0],
    "unit axes": VOLUME[None, :, :, None],
} | {code: (40 * VOLUME).astype(int).astype(code) for code in "bBhHiIqQefd"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_type_and_strides(freqnorm, daemon, layout):
    array = LAYOUTS[layout]
    assert_same(freqnorm.riesz(array), daemon.post("riesz", np.array(array)).array)


@pytest.mark.parametrize("frames", ["first", "last", "slices"])
@pytest.mark.parametrize("operation", ["riesz", "riesz,monogenic", "grid"])
def test_frames(freqnorm, daemon, operation, frames):
    array = VOLUME if frames == "slices" else noise((3, 6, 8, 5), 2)
    assert_same(
        freqnorm.run(operation, array, frames=frames), daemon.post(operation, array, frames=frames).array
    )


def test_masked_voxels_are_gaps(freqnorm):
    result = freqnorm.filter(np.ma.masked_array(VOLUME, ~MASK), lowpass=4)
    assert np.array_equal(np.isnan(result), ~MASK)


@pytest.mark.parametrize(
    ("array", "spacing", "wanted"),
    [(VOLUME, (3, 2, 0.5), [0.5, 2, 3]), (VOLUME[0], np.array([2, 0.5]), [0.5, 2]), (VOLUME, 2, [2, 2, 2])],
)
def test_spacing_follows_the_axes(freqnorm, array, spacing, wanted):
    _, info = freqnorm.riesz(array, spacing=spacing, return_info=True)
    assert [info["dx"], info["dy"], info["dz"]][: len(wanted)] == wanted


def test_a_chain_is_its_steps(freqnorm):
    steps = freqnorm.whiten(freqnorm.filter(VOLUME, lowpass=3, clip=(None, 1)), strength=0.5)
    chain = freqnorm.run("filter,whiten", VOLUME, filter={"lowpass": 3}, strength=0.5, clip=(None, 1))
    np.testing.assert_allclose(chain, steps, atol=1e-3)


def test_a_table_is_a_dict_of_arrays(freqnorm, daemon):
    table, wanted = freqnorm.fsc(VOLUME, OTHER), daemon.post("fsc", VOLUME, reference=OTHER).json
    assert (table.keys(), table["status"], table["count"].dtype) == (wanted.keys(), wanted["status"], int)
    np.testing.assert_allclose(table["correlation"], wanted["correlation"], atol=1e-6)
    _, second = freqnorm.spectrum(np.stack([VOLUME, OTHER]), frames="first")["frames"]
    np.testing.assert_allclose(second["power"], freqnorm.spectrum(OTHER)["power"], rtol=1e-5)


def test_some_need_no_volume(freqnorm):
    assert freqnorm.grid(nx=4, ny=5, nz=6).shape == (4, 6, 5, 4)
    assert freqnorm.sample(nx=4, ny=5, nz=6).shape == (6, 5, 4)


@pytest.mark.parametrize("arguments", [{"lowpas": 4}, {"lowpass": -1}, {}, {"lowpass": 4, "frames": "all"}])
def test_bad_parameters_raise_the_daemons_text(freqnorm, daemon, arguments):
    with pytest.raises(ValueError) as raised:
        freqnorm.filter(VOLUME, **arguments)
    assert str(raised.value) == json.loads(daemon.post("filter", VOLUME, **arguments).body)["detail"]


@pytest.mark.parametrize(
    ("volume", "arguments", "error", "words"),
    [
        (VOLUME.astype(complex), {}, ValueError, "complex"),
        (VOLUME.astype(object), {}, ValueError, "not supported"),
        (VOLUME[:0], {}, ValueError, "0 voxels along z"),
        (np.zeros((0, 2, 2, 2)), {"frames": "first"}, ValueError, "no frames"),
        (np.array(1.0), {}, ValueError, "0 axes"),
        (np.zeros((2, 3, 4, 5)), {}, ValueError, "frames=first"),
        (np.zeros((2,) * 6), {}, ValueError, "6 axes"),
        (VOLUME, {"spacing": (1, 2)}, ValueError, "dz, dy, dx"),
        (VOLUME, {"mask": MASK[1:]}, ValueError, "mask"),
        (VOLUME, {"mask": "mask.nii"}, TypeError, "arrays too"),
        (VOLUME, {"volume": VOLUME}, TypeError, "once each"),
        (None, {}, ValueError, "volume"),
        ([1, 2, 3], {}, TypeError, "list"),
    ],
)
def test_bad_input_is_named(freqnorm, volume, arguments, error, words):
    with pytest.raises(error, match=words):
        freqnorm.whiten(volume, **arguments)


def test_memory_is_used_again_only_when_no_view_is_left(freqnorm):
    def large(channel):
        return freqnorm.grid(nx=256, ny=256, nz=128, outputs=channel)

    view = large("k_x")[5]
    address, copy = view.ctypes.data, view.copy()
    other = large("k_y")
    assert np.array_equal(view, copy) and not np.shares_memory(view, other)
    del view
    assert large("k_z")[5].ctypes.data == address


def test_the_functions_follow_the_table(freqnorm):
    library = ctypes.CDLL(BINARY.parent / "libfreqnorm.so.0")
    library.freqnorm_describe.restype = ctypes.c_char_p
    for operation in json.loads(library.freqnorm_describe())["operations"]:
        function = getattr(freqnorm, operation["name"])
        names = [parameter["name"] for parameter in operation["parameters"]]
        assert list(inspect.signature(function).parameters) == [*operation["parts"], *names, "return_info"]
        assert all(f"\n{name} : " in function.__doc__ for name in names)
