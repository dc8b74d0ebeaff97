"""Tokens, TLS, and web pages from elsewhere."""

import io
import socket
import ssl
import subprocess

import numpy as np
import pytest

from probes import MIB, RawRequest, curl
from support.accuracy import assert_right
from support.client import Client

TOKEN = "s3cret-T0ken"


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "token"
    path.write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b" \r\n")
    return path


def make_certificate(folder, name):
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [*command.split(), *names, "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    return certificate, key


@pytest.mark.parametrize("address", ["0.0.0.0:8340", "[::]:8340", "192.0.2.1:8340"])
def test_other_address_needs_a_token_or_an_opt_out(freqnormd, token_file, address):
    check = ["--check-config", "--listen", address]
    refused = freqnormd(*check)
    assert refused.returncode != 0 and "token_file" in refused.stderr
    assert freqnormd(*check, "--allow-anonymous").returncode == 0
    with_token = freqnormd(*check, "--token-file", token_file)
    assert with_token.returncode == 0 and TOKEN not in with_token.stdout


@pytest.mark.parametrize("content", [b"", b" \n", b"two\ntokens\n", "token".encode("utf-16")])
def test_unusable_token_file_stops_the_start(freqnormd, token_file, content):
    token_file.write_bytes(content)
    done = freqnormd("--token-file", token_file)
    assert done.returncode != 0 and "token_file" in done.stderr


def test_token_guards_all_but_the_public_pages(start_daemon, token_file, body):
    daemon = start_daemon(token_file=token_file)
    for path in ("/healthz", "/readyz", "/", "/openapi.json"):
        daemon.get(path).ok()
    for path in ("/metrics", "/v1/info", "/v1/jobs", "/v1/sample", "/v1/grid", "/absent"):
        reply = daemon.get(path)
        reply.problem(401, "Bearer")
        assert reply.headers["WWW-Authenticate"] == "Bearer"
    for wrong in ("Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN):
        Client(daemon.url, {"Authorization": wrong}).post("riesz", bytes(20 * MIB)).problem(401)
    for right in (f"Bearer {TOKEN}", f"bearer  {TOKEN} "):
        Client(daemon.url, {"Authorization": right, "Host": "gpu.example"}).post("riesz", body).ok()
    daemon.stop()
    assert TOKEN[:-1] not in daemon.log


def test_token_comes_from_systemds_credentials(start_daemon, token_file):
    token_file.rename(token_file.with_name("freqnorm.token"))
    daemon = start_daemon(env={"CREDENTIALS_DIRECTORY": str(token_file.parent)})
    daemon.get("/v1/info").problem(401)
    Client(daemon.url, {"Authorization": f"Bearer {TOKEN}"}).get("/v1/info").ok()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example:8340"},
        {"Host": "localhost.evil.example"},
        {"Host": "127.0.0.1.evil.example"},
        {"Host": "evil.example", "Origin": "http://evil.example"},
        {"Origin": "https://evil.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_page_from_elsewhere_is_refused(daemon, body, headers):
    for reply in (
        Client(daemon.url, headers).post("riesz", body),
        Client(daemon.url, headers).get("/v1/jobs"),
    ):
        reply.problem(403)
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_own_page_and_listed_names_are_served(start_daemon, body):
    daemon = start_daemon(allowed_hosts="gpu1.lab, gpu.example")
    for headers in [
        {"Origin": daemon.url, "Sec-Fetch-Site": "same-origin"},
        {"Host": "LOCALHOST:9000", "Origin": "http://localhost:9000"},
        {"Host": "[::1]:8340"},
        {"Host": socket.gethostname()},
        {"Host": "gpu1.lab:8340"},
        {"Origin": "https://gpu.example"},
    ]:
        Client(daemon.url, headers).post("riesz", body).ok()
    Client(daemon.url, {"Host": "gpu1"}).get("/v1/info").problem(403, "allowed_hosts")


def test_tls_carries_jobs_and_refusals(start_daemon, tmp_path, volume, body):
    certificate, key = make_certificate(tmp_path, "ours")
    daemon = start_daemon(tls_cert_file=certificate, tls_key_file=key, max_body_bytes="1M", stall_seconds=3)
    assert daemon.url.startswith("https://")
    done = curl("-f", "--cacert", certificate, "-T", "-", f"{daemon.url}/v1/riesz", input=body)
    assert_right(np.load(io.BytesIO(done.stdout)), "riesz", volume)
    assert curl(f"http://127.0.0.1:{daemon.port}/healthz", check=False).returncode != 0

    def wrap(plain):
        return ssl.create_default_context(cafile=certificate).wrap_socket(plain, server_hostname="127.0.0.1")

    with RawRequest(daemon, "/v1/riesz", 20 * MIB, wrap=wrap) as request:
        request.send(bytes(20 * MIB)).reply().problem(413)
    with RawRequest(daemon, "/v1/riesz", headers=["Transfer-Encoding: chunked"], wrap=wrap) as request:
        request.send_chunk(bytes(20 * MIB)).reply().problem(413)
    with RawRequest(daemon, "/v1/riesz", 100, wrap=wrap) as request:
        assert request.socket.recv(1) == b""


def test_key_of_another_certificate_stops_the_start(freqnormd, tmp_path):
    (certificate, _), (_, key) = make_certificate(tmp_path, "ours"), make_certificate(tmp_path, "other")
    done = freqnormd("--check-config", "--tls-cert-file", certificate, "--tls-key-file", key)
    assert done.returncode != 0 and "do not match" in done.stderr
