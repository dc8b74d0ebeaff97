"""A daemon behind the shipped nginx configuration."""

import io
import re
import shutil

import numpy as np
import pytest

from probes import (
    MIB,
    RawRequest,
    await_metric,
    await_state,
    curl,
    eventually,
    free_port,
    running_proxy,
    start_job,
)
from support.accuracy import assert_right
from support.client import Client, npy_bytes
from support.environment import ROOT
from support.volumes import noise

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
pytestmark = [pytest.mark.skipif(not NGINX, reason="needs nginx"), pytest.mark.unsanitized]

# The timeouts stand in for nginx's own 60 s, which the shipped file must override.
MAIN = """daemon off; master_process off; pid nginx.pid; events {}
http {
    proxy_read_timeout 200ms; proxy_send_timeout 200ms; access_log off;
    client_body_temp_path spool; proxy_temp_path spool;
    fastcgi_temp_path spool; uwsgi_temp_path spool; scgi_temp_path spool;
    include freqnorm.conf;
}"""
SHIPPED = (ROOT / "config/nginx.conf").read_text()


@pytest.fixture
def behind(start_daemon):
    return start_daemon(memory_bytes="64M", stall_seconds=600, allowed_hosts="scans.example.org")


@pytest.fixture
def proxy(behind, tmp_path):
    """A client of nginx. Only the addresses and the logs' folder differ from the shipped file."""
    client = Client(f"http://127.0.0.1:{free_port()}")
    text = SHIPPED.replace(":8341", f":{client.port}").replace(":8340", f":{behind.port}")
    (tmp_path / "freqnorm.conf").write_text(text.replace("/var/log/nginx", str(tmp_path)))
    (tmp_path / "nginx.conf").write_text(MAIN)
    with running_proxy([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], client):
        yield client


def test_timeouts_outlast_the_longest_wait():
    minutes = re.findall(r"proxy_(?:read|send)_timeout (\d+)m;", SHIPPED)
    wait = re.search(r'"max_wait_seconds": (\d+)', (ROOT / "config/freqnormd.json").read_text())[1]
    assert len(minutes) == 2 and all(60 * int(each) > int(wait) for each in minutes)


def test_long_job_comes_through_and_its_file_name_is_not_logged(proxy, tmp_path):
    volume = noise((100, 64, 64))
    reply = proxy.request("PUT", "/v1/riesz/patient.npy?fault=slow", npy_bytes(volume))
    assert_right(np.load(io.BytesIO(reply.ok().body)), "riesz", volume)
    eventually(lambda: "PUT 200" in (tmp_path / "freqnorm.log").read_text())
    assert not any("patient" in log.read_text() for log in tmp_path.glob("*.log"))


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:8341", "http://localhost:8341", 200),
        ("scans.example.org", "https://scans.example.org", 200),
        ("localhost:8341", "http://other.example.org", 403),
        ("other.example.org", "http://other.example.org", 403),
    ],
)
def test_own_pages_pass_the_host_check_and_others_do_not(proxy, body, host, origin, status):
    assert proxy.request("POST", "/v1/riesz", body, {"Host": host, "Origin": origin}).status == status


def test_bodies_are_streamed_and_refusals_come_through(proxy, behind, tmp_path):
    with RawRequest(proxy, "/v1/riesz", headers=["Transfer-Encoding: chunked"]) as request:
        request.send_chunk(bytes(1000))
        await_metric(behind, "freqnorm_jobs_open", 1)
    (tmp_path / "large").write_bytes(bytes(33 * MIB))
    assert b"too_large" in curl("-T", tmp_path / "large", f"{proxy.url}/v1/riesz").stdout


def test_job_of_a_client_that_left_nginx_is_dropped(proxy, behind, body):
    with start_job(proxy, "/v1/riesz?fault=slow", body):
        await_state(behind, "compute")
    behind.wait_for_log("code=abandoned")
