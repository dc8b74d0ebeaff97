"""With less device memory a job takes a leaner order, then the CPU, and gives the same result."""

import pytest

from support.accuracy import assert_map_near, check
from support.jobs import thorough
from support.volumes import scene

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("operation", ["riesz", "monogenic", "congruency"])
def test_a_job_too_large_for_the_fast_order_takes_the_lean_one(daemon, start_daemon, operation):
    volume = scene((30, 33, 64))
    parameters = thorough(operation, volume)
    fast = daemon.post(operation, volume, **parameters).ok().info
    assert (fast["engine"], fast["order"]) == ("cuda", "fast")

    lean = check(
        start_daemon(device_memory_bytes=fast["device_bytes"] - 1), operation, volume, **parameters
    ).info
    assert (lean["engine"], lean["order"]) == ("cuda", "lean")
    assert lean["device_bytes"] < fast["device_bytes"]


def test_a_job_too_large_for_the_device_goes_to_the_cpu_unless_cuda_is_demanded(start_daemon):
    volume = scene((64, 64, 128))
    daemon = start_daemon(engine="auto", device_memory_bytes=volume.nbytes)
    assert check(daemon, "riesz", volume).info["engine"] == "cpu"
    assert check(daemon, "riesz", scene((8, 8, 8))).info["engine"] == "cuda"

    daemon = start_daemon(engine="cuda", device_memory_bytes=volume.nbytes)
    daemon.post("riesz", volume).problem(413, "bytes")


def test_congruency_fits_in_13_volumes_at_any_number_of_scales(daemon, start_daemon):
    volume = scene((96, 128, 256))
    confined = start_daemon(device_memory_bytes=13 * volume.nbytes)
    for scales in (2, 4, 12):
        reply = confined.post("congruency", volume, scales=scales).ok()
        assert reply.info["engine"] == "cuda"
        assert reply.info["device_bytes"] <= 13 * volume.nbytes
        assert_map_near(reply.array, daemon.post("congruency", volume, scales=scales).array)
