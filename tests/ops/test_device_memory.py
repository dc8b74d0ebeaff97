"""With less device memory a job takes a leaner order, then the CPU, and gives the same result."""

import pytest

from support.accuracy import check
from support.jobs import thorough
from support.volumes import scene

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("operation", ["riesz", "monogenic", "congruency"])
def test_a_job_too_large_for_the_fast_order_takes_the_lean_one(daemon, start_daemon, operation):
    volume = scene((30, 33, 64))
    parameters = thorough(operation, volume)
    fast = daemon.post(operation, volume, **parameters).ok()
    assert (fast.info["engine"], fast.info["order"]) == ("cuda", "fast")

    limit = fast.info["device_bytes"] - 1
    lean = check(start_daemon(device_memory_bytes=limit), operation, volume, **parameters)
    assert (lean.info["engine"], lean.info["order"]) == ("cuda", "lean")
    assert lean.info["device_bytes"] <= limit
    assert (lean.array == fast.array).all()


def test_a_job_too_large_for_the_device_goes_to_the_cpu_unless_cuda_is_demanded(start_daemon):
    volume = scene((64, 64, 128))
    daemon = start_daemon(engine="auto", device_memory_bytes=volume.nbytes)
    assert check(daemon, "riesz", volume).info["engine"] == "cpu"
    assert check(daemon, "riesz", scene((8, 8, 8))).info["engine"] == "cuda"
    daemon.post("riesz", volume, engine="cuda").problem(413, "bytes")


def test_congruency_fits_in_13_volumes_at_any_number_of_scales(daemon, start_daemon):
    volume = scene((96, 128, 256))
    free = {scales: daemon.post("congruency", volume, scales=scales).ok() for scales in (2, 4, 12)}
    work_area = 0 if free[2].info["fft"] == "fused" else 2  # cuFFT's, in volumes
    limit = (13 + work_area) * volume.nbytes
    confined = start_daemon(device_memory_bytes=limit)
    for scales, expected in free.items():
        reply = confined.post("congruency", volume, scales=scales, engine="cuda").ok()
        assert reply.info["device_bytes"] <= limit
        assert (reply.array == expected.array).all()
