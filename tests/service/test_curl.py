"""The form of curl that the manual shows: it prints our message, and leaves no bad result."""

import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from probes import curl
from support.accuracy import assert_right

FORM = ["-fw", r"%header{freqnorm-error}\n", "--remove-on-error"]


@pytest.fixture
def send(tmp_path, body):
    (tmp_path / "in.npy").write_bytes(body)
    return lambda url: curl(*FORM, "-T", "in.npy", url, "-o", "out.npy", check=False, cwd=tmp_path)


def test_result_is_saved_and_a_refusal_does_not_replace_it(daemon, send, tmp_path, volume):
    assert send(f"{daemon.url}/v1/riesz").stdout == b"\n"
    for path in ["/v1/riesz?pad=x", "/v1/fsc", "/v1/nothing"]:
        detail = daemon.request("PUT", path, (tmp_path / "in.npy").read_bytes())
        done = send(daemon.url + path)
        assert (done.returncode, done.stdout.decode()) == (22, detail.problem(detail.status)["detail"] + "\n")
    assert_right(np.load(tmp_path / "out.npy"), "riesz", volume)


def test_missing_token_is_named(start_daemon, send, tmp_path):
    (tmp_path / "token").write_text("secret")
    assert b"needs a token" in send(f"{start_daemon(token_file=tmp_path / 'token').url}/v1/riesz").stdout
    assert not (tmp_path / "out.npy").exists()


def test_quoted_text_cannot_end_the_header_or_steer_a_terminal(daemon):
    reply = daemon.get("/v1/grid", **{"a\r\nX-Added: 1\x1b[2J": 1})
    assert "a??X-Added: 1?[2J" in reply.headers["Freqnorm-Error"] and "X-Added" not in reply.headers


def test_cut_download_leaves_no_file(send, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as pool:
        done = pool.submit(send, f"http://127.0.0.1:{server.getsockname()[1]}/v1/riesz")
        with server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf")
            connection.shutdown(socket.SHUT_WR)
            assert done.result().returncode == 18
    assert not (tmp_path / "out.npy").exists()
