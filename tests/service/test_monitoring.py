"""The log, /v1/jobs and /metrics."""

import json
import shutil
import subprocess

import pytest

from probes import RawRequest, await_metric, await_state, metric
from support.environment import ENGINE, ROOT

SECRET = "JaneDoe1970"


def test_each_job_is_one_line_of_json(start_daemon, body):
    daemon = start_daemon(log_format="json")
    good, bad = daemon.post("riesz", body), daemon.post("whiten", b"no volume")
    daemon.get("/healthz").ok()
    daemon.stop()
    events = [json.loads(line) for line in daemon.log.splitlines()]
    assert all(event["time"] and event["level"] and event["message"] for event in events)
    jobs = {event["job"]: event for event in events if "job" in event}
    assert len(jobs) == 2 == sum("job" in event for event in events)
    expected = {"operation": "riesz", "status": 200, "engine": ENGINE, "nx": 14, "client": "127.0.0.1"}
    assert (
        jobs[good.info["job"]].items()
        >= (expected | {"bytes_in": len(body), "bytes_out": len(good.body)}).items()
    )
    assert jobs[bad.info["job"]]["code"] == "unknown_format"


def test_nothing_that_a_client_sent_reaches_the_log_or_other_clients(start_daemon, body):
    daemon = start_daemon()
    nrrd = f"NRRD0004\n# {SECRET}\ntype: {SECRET}\ndimension: 3\nsizes: 1 1 1\nencoding: raw\n\nxxxx".encode()
    daemon.request("POST", f"/v1/riesz/{SECRET}.npy", body, {"User-Agent": SECRET}).ok()
    daemon.post("riesz", nrrd).problem(422)
    daemon.post("riesz", body, outputs=SECRET).problem(400)
    daemon.post(SECRET, body).problem(404)
    daemon.request("GET", "/v1/info", headers={"Host": SECRET}).problem(403)
    await_metric(daemon, "freqnorm_jobs_total", 3)
    pages = daemon.get("/v1/jobs").text + daemon.get("/metrics").text
    daemon.stop()
    assert SECRET not in pages + daemon.log


def test_jobs_page_follows_a_job(start_daemon, body):
    daemon = start_daemon(stall_seconds=600)
    with RawRequest(daemon, "/v1/riesz", len(body)) as request:
        receiving = await_state(daemon, "receive")
        reply = request.send(body).reply()
    done = await_state(daemon, "done")
    assert done["job"] == receiving["job"] == reply.info["job"]
    assert (done["status"], done["nz"], done["bytes_out"]) == (200, 9, len(reply.body))
    assert done["total_ms"] == pytest.approx(sum(done["timings_ms"].values()), abs=0.1)
    assert done["timings_ms"]["receive"] >= receiving["timings_ms"]["receive"] > 0


def test_jobs_page_keeps_the_last_hundred(start_daemon):
    daemon = start_daemon()
    for _ in range(105):
        daemon.post("riesz", b"x")
    await_metric(daemon, "freqnorm_jobs_open", 0)
    last = daemon.post("riesz", b"x").info["job"]
    await_metric(daemon, "freqnorm_jobs_open", 0)
    recent = daemon.get("/v1/jobs").json["recent"]
    assert len({job["job"] for job in recent}) == 100 and recent[0]["job"] == last


def test_metrics_count_jobs_bytes_and_stages(start_daemon, body):
    daemon = start_daemon()
    sent = sum(len(daemon.post("riesz", body).ok().body) for _ in range(3))
    daemon.post("riesz", b"12345").problem(415)
    await_metric(daemon, "freqnorm_jobs_total", 4)
    assert metric(daemon, 'freqnorm_jobs_total{operation="riesz",status="200"') == 3
    assert metric(daemon, "freqnorm_received_bytes_total") == 3 * len(body) + 5
    assert metric(daemon, "freqnorm_sent_bytes_total") == sent
    assert metric(daemon, 'freqnorm_stage_seconds_count{stage="compute') == 3
    assert metric(daemon, "freqnorm_ready") == 1


def test_manual_lists_every_metric(daemon):
    manual = (ROOT / "docs/operations.md").read_text()
    for line in daemon.get("/metrics").text.splitlines():
        if line.startswith("# TYPE"):
            assert f"`{line.split()[2]}`" in manual


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_promtool_accepts_the_metrics(daemon, body):
    daemon.post("riesz", body).ok()
    page = daemon.get("/metrics").body
    done = subprocess.run(["promtool", "check", "metrics"], input=page, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
