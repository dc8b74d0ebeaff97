"""Small jobs pass large ones, and large ones still get their turn. Held sockets stand in for time."""

from contextlib import ExitStack

import numpy as np
import pytest

from probes import RawRequest, await_metric, await_state, eventually, start_job
from support.client import npy_bytes

HELD = "/v1/riesz?fault=held"  # keeps its lane until its client leaves
LANES = 2


@pytest.fixture
def start_narrow(start_daemon):
    """With LANES lanes for any job, on either engine."""
    return lambda **more: start_daemon(threads=LANES - 1, streams=LANES, devices=0, stall_seconds=600, **more)


@pytest.fixture
def stack(start_daemon):
    """Closes its requests before the daemon is stopped."""
    with ExitStack() as opened:
        yield opened


def states(daemon, listed):
    return [job["state"] for job in daemon.get("/v1/jobs").json[listed]]


def fill_the_lanes(daemon, stack, body):
    held = [stack.enter_context(start_job(daemon, HELD, body)) for _ in range(LANES)]
    eventually(lambda: states(daemon, "running") == LANES * ["compute"])
    return held


def grid_of(mebibytes):
    return f"/v1/grid?nx=256&ny=256&nz={mebibytes}"


def test_small_job_passes_a_large_one_that_waits_for_a_slow_download(start_narrow, stack, body):
    daemon = start_narrow(memory_bytes="64M")
    with RawRequest(daemon, grid_of(40), method="GET"):
        await_state(daemon, "send")
        large = stack.enter_context(RawRequest(daemon, grid_of(40), method="GET"))
        await_metric(daemon, "freqnorm_jobs_queued", 1)
        daemon.post("riesz", body).ok()
        assert states(daemon, "queued") == ["queue"]
    large.reply().ok()


def test_jobs_that_pass_leave_room_for_the_large_one(start_narrow, stack):
    """They never read their replies, and a new one comes whenever one leaves."""
    daemon = start_narrow(memory_bytes="64M")

    def add_small():
        small.append(stack.enter_context(RawRequest(daemon, grid_of(4), method="GET")))

    small = []
    with RawRequest(daemon, grid_of(24), method="GET"):
        await_state(daemon, "send")
        large = stack.enter_context(RawRequest(daemon, grid_of(48), method="GET"))
        await_metric(daemon, "freqnorm_jobs_queued", 1)
        for _ in range(12):
            add_small()
        eventually(lambda: states(daemon, "running").count("send") >= 5)
        await_metric(daemon, "freqnorm_jobs_open", 14)
    await_metric(daemon, "freqnorm_jobs_open", 13)
    for turn in range(12):
        small[turn].close()
        add_small()
    large.reply().ok()


@pytest.mark.parametrize("max_running", [LANES, 32])
def test_small_job_passes_jobs_that_hold_and_await_every_lane(start_narrow, stack, body, max_running):
    daemon = start_narrow(max_running=max_running)
    held = fill_the_lanes(daemon, stack, body)
    stack.enter_context(start_job(daemon, HELD, body))
    await_metric(daemon, "freqnorm_jobs_queued", 1)
    daemon.post("riesz", body).ok()
    eventually(lambda: states(daemon, "queued") == ["queue"])
    held[0].close()
    eventually(lambda: not states(daemon, "queued") and states(daemon, "running") == LANES * ["compute"])


def test_tiny_body_with_much_work_waits_for_a_lane_no_longer_than_the_limit(start_narrow, stack, body):
    daemon = start_narrow(max_wait_seconds=0.2)
    fill_the_lanes(daemon, stack, body)
    reply = daemon.post("congruency", np.ones((2, 2, 2), "f4"), boundary="mirror", pad=60)
    assert reply.problem(503, "waited")["code"] == "busy"
    assert "compute;dur=0.000" in reply.headers["Server-Timing"]


def test_much_work_is_dropped_when_its_client_leaves(start_narrow):
    daemon = start_narrow(engine="cpu")
    hours_of_work = npy_bytes(np.ones((2**16, 2, 2, 2), "f4"))
    with start_job(daemon, "/v1/congruency?boundary=mirror&pad=60&frames=first", hours_of_work):
        await_state(daemon, "compute")
    assert await_state(daemon, "done")["code"] == "abandoned"
