"""The benchmark itself: no wrong result is timed, verdicts are right, and no section can lose another."""

import time

import numpy as np
import pytest
from bench import checks, report, results, runner
from bench.peers import expressions, tables, with_scipy
from bench.rows import AS_FAST, MORE, PERCENT, TIMES, Row
from bench.sections import device
from bench.session import Section
from bench.workload import PEER_WORK, Inputs, Shape, peer_work
from scipy import ndimage

pytestmark = pytest.mark.unsanitized


class ArraysWithSums(with_scipy.SciPyArrays):
    def sum_into(self, size, index, values):
        return np.bincount(index, values, size).astype(values.dtype)


def assert_does_the_same_work(operation, shape, parts):
    function = expressions.whole(operation, ArraysWithSums(shape, 1))
    result = checks.samples(function(tables.for_operation(operation, shape), *map(np.load, parts.values())))
    wanted = checks.samples(checks.expected(operation, parts, PEER_WORK[operation]))
    assert result.dtype == np.float32
    assert checks.agree(operation, result, wanted)
    assert not checks.agree(operation, 0.98 * result, wanted)
    assert not checks.agree(operation, result[:-1], wanted)


@pytest.mark.parametrize("shape", [Shape(36, 32, 34), Shape(33, 37, 35)], ids=str)
@pytest.mark.parametrize("operation", PEER_WORK)
def test_the_peers_expressions_do_the_same_work(operation, shape, tmp_path):
    assert_does_the_same_work(operation, shape, Inputs.write(tmp_path, shape).parts(operation))


@pytest.mark.parametrize("blur", [0.6, 0.94, 1.2], ids=["filled", "half empty", "empty"])
def test_the_peers_whiten_has_the_limits_for_corners(blur, tmp_path):
    shape = Shape(36, 32, 33)
    inputs = Inputs.write(tmp_path, shape)
    np.save(inputs.volume, ndimage.gaussian_filter(np.load(inputs.volume), blur, mode="wrap"))
    assert_does_the_same_work("whiten", shape, inputs.parts("whiten"))


def test_a_row_names_what_is_not_at_its_default():
    assert (peer_work("riesz"), peer_work("whiten")) == ("riesz", "whiten boundary=periodic")


@pytest.mark.parametrize(
    ("relation", "target", "text", "met"),
    [
        (AS_FAST, {"at_least": 2}, "2.5x as fast", True),
        (AS_FAST, {"at_least": 3}, "2.5x as fast", False),
        (TIMES, {"at_most": 0.3}, "0.4x", False),
        (PERCENT, {"at_least": 40}, "40 %", True),
        (MORE, {}, "-6 ms more", None),
    ],
)
def test_a_row_is_held_to_its_target(relation, target, text, met):
    row = Row("work", 4).versus("peer", 10, relation, **target)
    assert (row.worded(row.figure), row.met) == (text, met)


class Failures(list):
    fail = list.append


def test_the_time_of_a_wrong_result_is_left_out():
    right, failures = np.ones((1, 9)), Failures()
    samples = {device.OURS: right, "slow": right, "wrong": 1.001 * right}
    cell = device.Cell(
        "riesz", Shape(3, 3, 1), {}, None, samples, {device.OURS: 2.0, "slow": 6.0, "wrong": 1.0}
    )
    row = device.judge(failures, cell)
    assert (row.other, row.figure) == ("slow", 3)
    assert len(failures) == 1 and failures[0].startswith("wrong")

    cell.reference = samples["wrong"]
    assert device.judge(failures, cell) is None


def test_a_section_that_fails_or_hangs_harms_no_other(tmp_path):
    def section(ending):
        def measure(session):
            session.wait_for_turn()
            session.add(Row("work", 1.5, details={"plan": 0.25}, at_most=1))
            ending()

        return Section("", "", measure)

    endings = {"wire": lambda: 1 / 0, "cpu": lambda: time.sleep(1000), "survey": lambda: None}
    found = {name: results.Outcome("a machine") for name in endings}
    running = [runner.Running(n, section(e), None, tmp_path, found[n]) for n, e in endings.items()]
    saved = tmp_path / "results.json"
    for one, seconds in zip(running, (300, 0, 300), strict=True):
        assert one.follow(time.monotonic() + 300, lambda: None)
        one.give_turn()
        assert not one.follow(time.monotonic() + seconds, lambda: results.save(found, saved))

    assert results.load(saved) == found
    assert [len(found[name].rows) for name in ("wire", "survey")] == [1, 1]
    assert "ZeroDivisionError" in found["wire"].failures[0]
    assert found["cpu"].failures == ["stopped at its time limit"]
    assert not found["survey"].failures
    assert "| work | 1.5 ms | at most 1 ms | **missed** | 0.25 |" in report.markdown(found)
