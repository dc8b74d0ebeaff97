"""Clients that leave, drip, fall silent or stop reading."""

import http.client
import resource
import select
import socket
import time
from contextlib import ExitStack, suppress

import pytest

from probes import RawRequest, await_metric, await_state, metric, start_job

LARGE_RESULT = "/v1/grid?nx=160&ny=160&nz=160"  # far more than a socket buffers


def test_job_of_a_client_that_left_is_dropped(start_daemon, body):
    daemon = start_daemon()
    with start_job(daemon, "/v1/riesz?fault=slow", body):
        await_state(daemon, "compute")
    job = await_state(daemon, "done")
    assert (job["code"], job["bytes_out"]) == ("abandoned", 0)
    await_metric(daemon, "freqnorm_memory_used_bytes", 0)


def test_silent_upload_gets_408(start_daemon, body):
    daemon = start_daemon(stall_seconds=1)
    with RawRequest(daemon, "/v1/riesz", len(body)) as request:
        assert request.send(body[:100]).reply().problem(408, "silent")["code"] == "stalled"
    await_metric(daemon, "freqnorm_memory_used_bytes", 0)


def test_dripping_upload_gets_408_however_fast_it_began(start_daemon):
    daemon = start_daemon(stall_seconds=1, min_bytes_per_second="10K")
    with RawRequest(daemon, "/v1/riesz", 50_000_000) as request:
        request.send(bytes(40_000_000))
        with suppress(ConnectionError):
            while not select.select([request.socket], [], [], 0.05)[0]:
                request.send(b"x")
        request.reply().problem(408, "10240 bytes a second")


def test_time_spent_computing_is_not_held_against_the_client(start_daemon, body):
    start_daemon(stall_seconds=1).post("riesz", body, fault="slow").ok()


def test_slow_but_steady_upload_is_served(start_daemon, body):
    daemon = start_daemon(stall_seconds=3, min_bytes_per_second=100)
    with RawRequest(daemon, "/v1/riesz", len(body)) as request:
        for start in range(0, len(body), 150):
            request.send(body[start : start + 150])
            time.sleep(0.1)
        request.reply().ok()


def test_time_spent_queueing_is_not_held_against_the_client(start_daemon, body):
    daemon = start_daemon(stall_seconds=2, max_running=1)
    with ExitStack() as stack:
        jobs = [stack.enter_context(start_job(daemon, "/v1/riesz?fault=slow", body)) for _ in range(3)]
        assert len({job.reply().ok().body for job in jobs}) == 1


def test_slow_but_steady_download_is_served(start_daemon):
    daemon = start_daemon(stall_seconds=3)
    with RawRequest(daemon, LARGE_RESULT, method="GET") as request:
        response = request.response()
        while response.read(1 << 20):
            time.sleep(0.1)
        assert response.length == 0


def test_client_that_stops_reading_is_cut_off(start_daemon):
    daemon = start_daemon(stall_seconds=1)
    with RawRequest(daemon, LARGE_RESULT, method="GET") as request:
        response = request.response()
        daemon.wait_for_log("code=stalled")
        await_metric(daemon, "freqnorm_memory_used_bytes", 0)
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            response.read()


def test_client_that_reads_too_slowly_is_cut_off(start_daemon):
    daemon = start_daemon(stall_seconds=1, min_bytes_per_second="1G")
    with RawRequest(daemon, LARGE_RESULT, method="GET") as request:
        response = request.response()
        while response.read(1 << 20):
            time.sleep(0.1)
        assert response.length > 0
    daemon.wait_for_log("code=stalled")


def test_download_holds_neither_a_device_nor_a_turn(start_daemon, body):
    daemon = start_daemon(stall_seconds=600, streams=1, max_running=1)
    with RawRequest(daemon, LARGE_RESULT, method="GET"):
        await_state(daemon, "send")
        assert metric(daemon, "freqnorm_device_memory_used_bytes") == 0
        daemon.post("riesz", body).ok()


def test_head_that_never_ends_is_cut_off(start_daemon):
    daemon = start_daemon(stall_seconds=1)
    with socket.create_connection((daemon.host, daemon.port)) as client:
        client.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        with pytest.raises(ConnectionError):  # noqa: PT012
            for _ in range(5000):
                client.sendall(b"x")
                time.sleep(0.05)


@pytest.mark.unsanitized
def test_idle_connections_do_not_starve_health_checks_or_jobs(start_daemon, body):
    daemon = start_daemon(stall_seconds=600, max_jobs=4)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with ExitStack() as stack:
        for count in range(700):
            stack.enter_context(socket.create_connection((daemon.host, daemon.port)))
            if count % 50 == 0:
                daemon.get("/healthz").ok()
        daemon.post("riesz", body).ok()
