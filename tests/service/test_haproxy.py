"""Two daemons behind the shipped HAProxy configuration."""

import io
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from probes import MIB, RawRequest, await_state, curl, eventually, free_port, metric, running_proxy, start_job
from support.accuracy import assert_right
from support.client import Client
from support.environment import ROOT
from support.volumes import noise

HAPROXY = shutil.which("haproxy") or shutil.which("/usr/sbin/haproxy")
pytestmark = [pytest.mark.skipif(not HAPROXY, reason="needs haproxy"), pytest.mark.unsanitized]


@pytest.fixture
def daemons(start_daemon):
    return [start_daemon(max_body_bytes="8M", stall_seconds=600) for _ in range(2)]


@pytest.fixture
def proxy(daemons, tmp_path):
    """A client of HAProxy. Only the addresses differ from the shipped file."""
    port, servers = free_port(), (f"127.0.0.1:{daemon.port}" for daemon in daemons)
    text = (ROOT / "config/haproxy.cfg").read_text().replace("127.0.0.1:8341", f"127.0.0.1:{port}")
    text, count = re.subn(r"(?m)^( +server \w+) \S+", lambda line: f"{line[1]} {next(servers)}", text)
    assert count == 2
    (tmp_path / "haproxy.cfg").write_text(text)
    with running_proxy(
        [HAPROXY, "-db", "-f", tmp_path / "haproxy.cfg"], Client(f"http://127.0.0.1:{port}")
    ) as client:
        yield client


def test_killing_one_daemon_in_mid_batch_loses_no_result(proxy, daemons, tmp_path):
    volumes = [noise((20, 30, 40), seed) for seed in range(48)]

    def run(index):
        source, result = tmp_path / f"{index}.npy", tmp_path / f"{index}.out"
        np.save(source, volumes[index])
        url = f"{proxy.url}/v1/riesz" + ("?fault=slow" if index % 4 == 0 else "")
        curl("-f", "--retry", 8, "--retry-all-errors", "-T", source, url, "-o", result)
        return np.load(io.BytesIO(result.read_bytes()))

    with ThreadPoolExecutor(8) as pool:
        results = pool.map(run, range(len(volumes)))
        eventually(
            lambda: metric(daemons[0], "freqnorm_jobs_total") and metric(daemons[0], "freqnorm_jobs_running")
        )
        daemons[0].kill()
        for result, volume in zip(results, volumes, strict=True):
            assert_right(result, "riesz", volume)


def test_bodies_are_streamed_and_refusals_come_through(proxy, daemons, tmp_path):
    with RawRequest(proxy, "/v1/riesz", 4 * MIB) as request:
        request.send(bytes(1000))
        eventually(lambda: sum(metric(daemon, "freqnorm_memory_used_bytes") for daemon in daemons) == 4 * MIB)
    (tmp_path / "large").write_bytes(bytes(9 * MIB))
    assert b"too_large" in curl("-T", tmp_path / "large", f"{proxy.url}/v1/riesz").stdout


def test_job_of_a_client_that_left_the_proxy_is_dropped(proxy, daemons, body):
    daemons[1].stop()
    with start_job(proxy, "/v1/riesz?fault=slow", body):
        await_state(daemons[0], "compute")
    assert await_state(daemons[0], "done")["code"] == "abandoned"


def test_proxy_with_no_daemon_asks_for_a_retry(proxy, daemons):
    for daemon in daemons:
        daemon.stop()
    eventually(lambda: proxy.get("/readyz").status == 503)
    reply = proxy.get("/v1/info")
    assert reply.problem(503)["code"] == "busy" and reply.headers["Retry-After"]
