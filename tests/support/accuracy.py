"""The accuracy bounds, and check(), which holds a job's result to them. A NaN fails every bound."""

import numpy as np

from support import reference as float64
from support.volumes import with_steps

GRID_BOUND = 1e-6  # of each value
LINEAR_BOUND = 1e-5  # of the result's norm
RADIAL_GAIN_BOUND = 1e-3  # likewise, for whiten and match
MAP_RMS_BOUND, MAP_MAX_BOUND = 1e-4, 5e-3

TABLES = ("spectrum", "fsc")
MAPS = ("congruency", "symmetry", "bright", "dark", "asymmetry")
DEFAULT_PHASE_CHANNELS = {"monogenic": "amplitude,phase", "congruency": "congruency"}


def assert_near(result, expected, bound=LINEAR_BOUND, what="result"):
    expected = np.asarray(expected, np.result_type(np.asarray(expected), np.float64))
    assert np.shape(result) == expected.shape
    error, norm = (np.sqrt(np.sum(np.abs(values) ** 2)) for values in (result - expected, expected))
    assert error <= bound * norm, f"{what}: an error of {error:.3g} in a norm of {norm:.3g}"


def assert_map_near(result, expected, what="map"):
    assert result.shape == expected.shape
    assert result.min() >= 0 and result.max() <= 1, what
    error = np.abs(result - expected)
    assert np.sqrt(np.mean(error**2)) <= MAP_RMS_BOUND, what
    assert error.max() <= MAP_MAX_BOUND, what


def assert_table_near(table, expected):
    if "frames" in expected:
        for frame, expected_frame in zip(table["frames"], expected["frames"], strict=True):
            assert_table_near(frame, expected_frame)
        return
    assert table["count"] == expected["count"].tolist()
    np.testing.assert_allclose(table["frequency"], expected["frequency"], rtol=GRID_BOUND)
    if "power" in expected:
        # Apart from the rest too: with a large mean, shell 0 would hide every other.
        assert_near(table["power"], expected["power"], what="power")
        assert_near(table["power"][1:], expected["power"][1:], what="power off DC")
        return
    for column in expected.keys() - {"frequency", "count", "crossings"}:
        correlation = np.array(table[column], float)
        np.testing.assert_array_equal(np.isnan(correlation), np.isnan(expected[column]))
        assert_near(np.nan_to_num(correlation), np.nan_to_num(expected[column]), what=column)
    for level, crossings in expected["crossings"].items():
        np.testing.assert_allclose(table["crossings"][level], crossings, rtol=1e-4)
        resolution = table["resolution"][level]
        assert (resolution is not None) == (table["status"][level] == "resolved")
        assert resolution is None or np.isclose(crossings, 1 / resolution, rtol=1e-4, atol=0).any()


def assert_phase_channels_near(result, operation, volume, parameters):
    """An angle is as uncertain as its vector is short, so its error is weighted by that length."""
    names = parameters.get("outputs", DEFAULT_PHASE_CHANNELS[operation]).split(",")
    outputs = [*names, "amplitude", "odd_x", "odd_y", "odd_z"]
    expected = float64.run(operation, volume, **parameters | {"outputs": outputs})
    amplitude, odd_length = expected[-4], np.linalg.norm(expected[-3:], axis=0)
    channels = result if len(names) > 1 else result[None]
    for name, channel, wanted in zip(names, channels, expected[:-4], strict=True):
        if name in MAPS:
            assert_map_near(channel, wanted, name)
        elif name == "phase" or name.startswith("direction"):
            length = amplitude if name == "phase" else odd_length
            assert_near((1 + channel - wanted) * length, length, what=name)
        else:
            assert_near(channel, wanted, what=name)


def assert_right(result, operation, volume, **parameters):
    """Holds an array or a table, as the daemon gave it, to the operation's bound."""
    if operation in DEFAULT_PHASE_CHANNELS:
        assert_phase_channels_near(result, operation, volume, parameters)
        return
    expected = float64.run(operation, volume, **parameters)
    if operation in TABLES:
        assert_table_near(result, expected)
        return
    assert result.shape == expected.shape
    if operation == "grid":
        # Skewed axes make sums that cancel, which leave the float64 values themselves that uncertain.
        np.testing.assert_allclose(result, expected, rtol=GRID_BOUND, atol=1e-15, equal_nan=False)
        return
    bound = RADIAL_GAIN_BOUND if operation in ("whiten", "match") else LINEAR_BOUND
    by_channel = (-1, *volume.shape)
    for index, pair in enumerate(zip(result.reshape(by_channel), expected.reshape(by_channel), strict=True)):
        assert_near(*pair, bound, f"channel {index}")


def result_of(reply):
    return reply.json if reply.headers.get_content_type() == "application/json" else reply.array


def check(daemon, operation, volume, /, steps=None, **parameters):
    """Runs a job on a 3D array, or on frames along its first axis, checks it, and returns the reply."""
    body, sent = volume, dict(parameters)
    if steps is not None:
        body = with_steps(volume, steps)
        parameters["steps"] = steps
        sent |= {part: with_steps(sent[part], steps) for part in ("reference", "mask") if part in sent}
        sent["format"] = "json" if operation in TABLES else "npy"
    reply = daemon.post(operation, body, frames="first" if volume.ndim == 4 else None, **sent)
    assert_right(result_of(reply), operation, volume, **parameters)
    return reply
