"""Paths, methods, bodies and the headers of replies."""

import gzip
import io
import re
import socket

import numpy as np
import pytest

from probes import RawRequest, curl
from support.accuracy import assert_right
from support.client import npy_bytes
from support.jobs import OPERATIONS
from support.volumes import noise

STAGES = ["receive", "decode", "queue", "plan", "compute", "encode"]


def test_health_and_info(daemon):
    assert daemon.get("/healthz").json == {"status": "ok"}
    assert daemon.get("/readyz").json == {"status": "ready"}
    info = daemon.get("/v1/info").json
    assert sorted(info["operations"]) == sorted(OPERATIONS)
    assert (
        info["limits"]["max_body_bytes"] < info["limits"]["job_memory_bytes"] < info["limits"]["memory_bytes"]
    )


@pytest.mark.parametrize("parameters", [{}, {"pad": -1}, {"nx": 2, "ny": 2, "nz": 2}])
def test_every_reply_to_a_job_has_its_info_and_timing(daemon, volume, parameters):
    replies = [daemon.post("riesz", volume, **parameters) for _ in range(2)]
    assert replies[0].info["job"] != replies[1].info["job"]
    assert re.findall(r"(\w+);dur=\d+\.\d+", replies[0].headers["Server-Timing"]) == STAGES


@pytest.mark.parametrize(
    "arguments",
    [
        ["-T", "in.npy", "{url}/v1/riesz"],
        ["-T", "in.npy", "{url}/v1/riesz/"],
        ["-T", "-", "{url}/v1/riesz"],
        ["--data-binary", "@in.npy", "{url}/v1/riesz"],
        ["--data-binary", "@in.npy", "--http1.0", "{url}/v1/riesz?&"],
        ["-F", "volume=@in.npy", "{url}/v1/riesz"],
        ["-F", "volume=<in.npy", "-H", "Transfer-Encoding: chunked", "{url}/v1/riesz"],
    ],
    ids=" ".join,
)
def test_every_way_that_curl_sends_a_file(daemon, tmp_path, arguments):
    large = noise((90, 100, 110))
    np.save(tmp_path / "in.npy", large)
    done = curl(
        "-f", *(word.format(url=daemon.url) for word in arguments), cwd=tmp_path, input=npy_bytes(large)
    )
    assert_right(np.load(io.BytesIO(done.stdout)), "riesz", large)


def test_curl_d_is_named_as_the_cause(daemon, tmp_path, body):
    (tmp_path / "in.npy").write_bytes(body)
    assert b"curl -d" in curl("-d", "@in.npy", f"{daemon.url}/v1/riesz", cwd=tmp_path).stdout
    assert b"curl -d" not in curl("--data-binary", "@-", f"{daemon.url}/v1/riesz", input=body[:900]).stdout


def test_result_is_named_for_its_operation_and_format(daemon, body):
    reply = daemon.request(
        "PUT", "/v1/riesz/a%22%0D%0AX-Evil:%201.npy?format=nii.gz", gzip.compress(body)
    ).ok()
    assert reply.headers["Content-Disposition"] == 'inline; filename="riesz.nii.gz"'
    assert "X-Evil" not in reply.headers


def test_one_connection_serves_many_requests(daemon, body):
    connection = daemon.connect()
    ports = set()
    for method, path, sent, status in [
        ("POST", "/v1/riesz", body, 200),
        ("GET", "/v1/nothing", None, 404),
        ("HEAD", "/v1/grid?nx=4&ny=4&nz=4", None, 200),
        ("POST", "/v1/riesz", body[:500], 422),
        ("POST", "/v1/riesz", iter([body[:7], body[7:]]), 200),
        ("GET", "/healthz", None, 200),
    ]:
        connection.request(method, path, sent)
        ports.add(connection.sock.getsockname()[1])
        response = connection.getresponse()
        response.read()
        assert response.status == status
    connection.close()
    assert len(ports) == 1


def test_wrong_path_or_method(daemon, body):
    assert daemon.post("reisz", body).problem(404, "reisz", "riesz")["code"] == "not_found"
    daemon.get("/riesz").problem(404, "/v1/OP")
    for method, path, allowed in [("GET", "/v1/riesz", "POST, PUT"), ("DELETE", "/healthz", "GET, HEAD")]:
        reply = daemon.request(method, path)
        reply.problem(405, method)
        assert reply.headers["Allow"] == allowed
    daemon.request("PU", "/v1/riesz").problem(405)


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("pda=2", "pad"),
        ("pad=1&pad=1", "pad"),
        ("pad", "pad"),
        ("pad=1%002", "pad"),
        ("pad%00x=1", "zero byte"),
        ("outputs=" + "x" * 5000, "outputs"),
        ("%FF%0A%3Cb%3E=1", "<b>"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_query_is_refused_before_the_body_is_sent(daemon, query, word):
    with RawRequest(daemon, "/v1/riesz?" + query, 1000, ["Expect: 100-continue"]) as request:
        request.reply().problem(400, word)


def test_missing_body_is_named(daemon):
    reply = daemon.post("riesz")
    assert 400 <= reply.status < 500
    reply.problem(reply.status, "volume")


@pytest.mark.parametrize(
    "headers",
    [
        ["Content-Length: 5", "Content-Length: 6"],
        ["Content-Length: 5", "Transfer-Encoding: chunked"],
        ["Transfer-Encoding: gzip"],
    ],
    ids=str,
)
def test_ambiguous_length_is_refused(daemon, headers):
    with RawRequest(daemon, "/v1/riesz", headers=headers) as request:
        assert request.reply().status in (400, 501)


def test_absurd_length_is_refused(daemon):
    with RawRequest(daemon, "/v1/riesz", 2**64 - 1) as request:
        assert request.reply().status == 413


def test_cut_body_is_named_and_the_next_job_is_served(daemon, volume, body):
    with RawRequest(daemon, "/v1/riesz", len(body)) as request:
        request.send(body[:1000]).socket.shutdown(socket.SHUT_WR)
        request.reply().problem(400, "cut short", "1000")
    assert_right(daemon.post("riesz", body).array, "riesz", volume)


def test_reused_buffers_show_nothing_of_another_job(start_daemon, volume):
    """A test build fills a reused block with 0xFF, so any byte that a job leaves unwritten differs."""
    daemon = start_daemon()
    for format_name in ("npy", "raw", "nii", "nii.gz", "mrc", "nrrd", "tiff", "png"):
        fresh = start_daemon()
        expected = fresh.post("riesz", volume, format=format_name).ok().body
        fresh.stop()
        daemon.post("riesz", noise((10, 12, 14), seed=1), format=format_name).ok()
        assert daemon.post("riesz", volume, format=format_name).ok().body == expected, format_name


def test_plus_in_an_exponent_needs_no_escape(daemon, body):
    assert daemon.request("POST", "/v1/spectrum?spacing=2e+01", body).ok().info["dx"] == 20


@pytest.mark.parametrize("length", [16411, 55440, 40000])
def test_long_axis_is_right_however_it_is_planned(daemon, length):
    """A prime and a length with 120 divisors, which the CPU convolves, and one that it does not."""
    for shape in [(1, 3, length), (length, 1, 2)]:
        volume = noise(shape)
        assert_right(daemon.post("riesz", volume).array, "riesz", volume)
