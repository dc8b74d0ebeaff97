"""SIGTERM, and the end after a device has failed."""

import io
import signal

import numpy as np
import pytest

from probes import RawRequest, await_metric, await_state, eventually, start_job
from support.accuracy import assert_right


def test_sigterm_finishes_uploads_jobs_and_downloads_first(start_daemon, volume, body):
    daemon = start_daemon(stall_seconds=600)
    with (
        RawRequest(daemon, "/v1/riesz", len(body)) as uploading,
        RawRequest(daemon, "/v1/grid?nx=160&ny=160&nz=160", method="GET") as downloading,
    ):
        download = downloading.response()
        with start_job(daemon, "/v1/riesz?fault=slow", body) as computing:
            await_metric(daemon, "freqnorm_jobs_open", 3)
            daemon.process.terminate()
            eventually(lambda: daemon.get("/readyz").status == 503)

            refused = daemon.post("riesz", body)
            assert refused.problem(503)["code"] == "stopping" and refused.headers["Retry-After"]
            daemon.get("/healthz").ok()
            assert_right(computing.reply().array, "riesz", volume)
        assert_right(uploading.send(body).reply().array, "riesz", volume)
        assert np.load(io.BytesIO(download.read())).shape == (4, 160, 160, 160)
    assert daemon.wait() == 0


def test_hangup_stops_as_gently(start_daemon, volume, body):
    daemon = start_daemon(stall_seconds=600, wrapper=["env", "--default-signal=HUP"])
    with RawRequest(daemon, "/v1/riesz", len(body)) as uploading:
        await_state(daemon, "receive")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log("stopping")
        assert_right(uploading.send(body).reply().array, "riesz", volume)
    assert daemon.wait() == 0


def test_hangup_under_nohup_is_ignored(start_daemon, body):
    daemon = start_daemon(wrapper=["nohup"])
    daemon.process.send_signal(signal.SIGHUP)
    daemon.post("riesz", body, fault="slow").ok()
    daemon.get("/readyz").ok()


def test_idle_connection_does_not_hold_up_a_stop(start_daemon):
    daemon = start_daemon(stall_seconds=3600, stop_seconds=3600)
    with RawRequest(daemon, "/healthz", method="GET") as idle:
        idle.reply().ok()
        daemon.stop()


@pytest.mark.parametrize("stop_seconds", [0.2, 3600], ids=["time is up", "second signal"])
def test_stop_that_is_cut_short_is_a_failure(start_daemon, stop_seconds):
    daemon = start_daemon(stall_seconds=3600, stop_seconds=stop_seconds)
    with RawRequest(daemon, "/v1/riesz", 1000) as request:
        await_state(daemon, "receive")
        daemon.process.terminate()
        daemon.wait_for_log("stopping")
        if stop_seconds > 1:
            daemon.process.terminate()
        request.reply().problem(503, "unfinished")
    assert daemon.wait() == 1


@pytest.mark.parametrize("fault", ["fatal", "hang"])
def test_failed_device_fails_jobs_and_readiness_and_ends_the_process(start_daemon, body, fault):
    daemon = start_daemon(hang_seconds=1 if fault == "hang" else 60, stall_seconds=600)
    daemon.post("riesz", body).ok()
    with RawRequest(daemon, "/v1/riesz", len(body)) as uploading:
        await_state(daemon, "receive")
        failed = daemon.post("riesz", body, fault=fault)
        assert failed.problem(503)["code"] == "device_failed" and failed.headers["Retry-After"]
        daemon.get("/readyz").problem(503)
        daemon.post("riesz", body).problem(503)
        uploading.send(body).reply().problem(503)
    assert daemon.wait() == 1
    assert "error: exiting" in daemon.log
