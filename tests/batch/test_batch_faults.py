"""freqnorm-batch against a scripted server, for faults that the daemon does not give on demand."""

import contextlib
import json
import os
import pty
import re
import signal
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from batch_support import Batch, finish
from support.client import TIMEOUT_SECONDS

pytestmark = pytest.mark.unsanitized


class Handler(BaseHTTPRequestHandler):
    """Answers each job with the next step of the server's script, and then with the job's own body."""

    protocol_version = "HTTP/1.1"

    def reply(self, status, body, missing_bytes=0):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) + missing_bytes))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = missing_bytes > 0

    def do_GET(self):
        self.reply(200, json.dumps({"formulas": {"riesz": self.server.formulas}}).encode())

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(self.headers)
        next(self.server.script, lambda handler: handler.reply(200, body))(self)

    def log_message(self, *_):
        pass


def problem(status, detail):
    return lambda handler: handler.reply(status, json.dumps({"code": "x", "detail": detail}).encode())


def cut_short(handler):
    handler.reply(200, b"half", missing_bytes=4)


def hang_half_way(handler):
    cut_short(handler)
    handler.server.hanging.set()
    with contextlib.suppress(OSError):
        handler.rfile.read()
    handler.server.client_left.set()


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as scripted:
        scripted.script, scripted.requests = iter([]), []
        scripted.formulas = {"version": 1, "defaults": {"pad": "8"}}
        scripted.hanging, scripted.client_left = threading.Event(), threading.Event()
        threading.Thread(target=scripted.serve_forever, args=(0.01,), daemon=True).start()
        yield scripted
        scripted.shutdown()


@pytest.fixture
def batch(tmp_path, server):
    batch = Batch(tmp_path, f"http://127.0.0.1:{server.server_port}")
    batch.write("in/a.npy", b"first")
    batch.write("in/b.npy", b"second")
    return batch


COMMAND = ("riesz", "in", "-o", "out", "-j", "1")
RESULTS = {"a_riesz.npy": b"first", "b_riesz.npy": b"second"}


@pytest.fixture
def hung(batch, server):
    """A batch with a token, half way through the download of its first result."""
    server.script = iter([hang_half_way])
    process = batch.start(*COMMAND, env={"FREQNORM_TOKEN": 's3"cr\\et'}, start_new_session=True)
    assert server.hanging.wait(TIMEOUT_SECONDS)
    yield process
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        finish(process)


def test_passing_faults_are_tried_again(batch, server):
    server.script = iter([problem(503, "busy"), cut_short, problem(408, "slow"), problem(502, "proxy")])
    assert batch(*COMMAND).counts == (2, 0, 0)
    assert batch.files() == RESULTS


def test_retries_run_out_and_leave_no_half_result(batch, server):
    server.script = iter([cut_short] * 3)
    outcome = batch(*COMMAND, "--retries", "2")
    assert (outcome.status, outcome.counts, len(server.requests)) == (1, (1, 0, 1), 4)
    assert batch.files() == {"b_riesz.npy": b"second"}


def test_a_refusal_is_not_tried_again_and_its_text_stays_text(batch, server):
    server.script = iter([problem(422, '<b>"$(touch hacked)"</b> %s \\c\nfailed: b\x1b[2J')])
    outcome = batch(*COMMAND)
    detail = '<b>"$(touch hacked)"</b> %s \\c\\nfailed: b?[2J'
    assert outcome.err == f"failed: {batch.folder}/in/a.npy: {detail}\n"
    assert (outcome.counts, len(server.requests)) == ((1, 0, 1), 2)


def test_a_redirect_is_no_result(batch, server):
    server.script = iter([lambda handler: handler.reply(302, b"log in first")])
    outcome = batch(*COMMAND)
    assert (outcome.status, outcome.err) == (1, "stopping: HTTP 302\n")
    assert "a_riesz.npy" not in batch.files()


def test_a_failed_job_does_not_pass_the_old_result_off_as_new(batch, server):
    batch(*COMMAND)
    server.script = iter([problem(422, "no")])
    assert batch(*COMMAND, "dx=2").counts == (1, 0, 1)
    assert batch(*COMMAND, "dx=2").counts == (1, 1, 0)


def test_many_files_share_a_few_lanes(batch):
    for number in range(150):
        batch.write(f"many/{number}.npy", b"%d" % number)
    assert batch("riesz", "many", "-o", "out", "-j", "2").counts == (150, 0, 0)
    assert batch.files() == {f"{number}_riesz.npy": b"%d" % number for number in range(150)}


def test_jobs_run_side_by_side(batch, server):
    both = threading.Barrier(2, timeout=TIMEOUT_SECONDS)
    server.script = iter([lambda handler: (both.wait(), handler.reply(200, b"met"))] * 2)
    assert batch("riesz", "in", "-o", "out", "--retries", "0").counts == (2, 0, 0)


def test_the_token_is_on_no_command_line(hung, server):
    assert server.requests[0]["Authorization"] == 'Bearer s3"cr\\et'
    commands = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(entry.name)) == hung.pid:
                commands.append((entry / "cmdline").read_bytes())
    assert any(b"freqnorm-batch" in command for command in commands)
    assert not any(b"Bearer" in command or b's3"' in command for command in commands)


def test_a_second_batch_keeps_out_of_the_folder(batch, hung):
    outcome = batch(*COMMAND)
    assert outcome.status == 2
    assert "another batch" in outcome.err
    assert hung.poll() is None


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGKILL)]
)
def test_an_interrupted_batch_leaves_nothing_behind_and_resumes(batch, server, hung, send, number):
    send(hung.pid, number)
    outcome = finish(hung)
    assert server.client_left.wait(TIMEOUT_SECONDS)
    assert outcome.status != 0
    assert number == signal.SIGKILL or "2 not done" in outcome.out
    assert batch.files() == {}
    assert batch(*COMMAND).counts == (2, 0, 0)
    assert batch.files() == RESULTS
    assert [path.name for path in (batch.folder / "out/.freqnorm-batch").iterdir()] == ["journal"]


def test_a_terminal_shows_progress_and_time_left(batch, server):
    server.script = iter([lambda handler: (threading.Event().wait(1), handler.reply(200, b"slow"))])
    screen, terminal = pty.openpty()
    assert batch(*COMMAND, stderr=terminal).status == 0
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while data := os.read(screen, 4096):
            shown += data
    os.close(screen)
    assert re.search(rb"\r\x1b\[K1 of 2 files, 0 failed, \d+:\d\d:\d\d left", shown)


def test_a_proxy_never_sees_a_local_job(batch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = {"http_proxy": f"http://127.0.0.1:{deaf.getsockname()[1]}", "no_proxy": "", "NO_PROXY": ""}
        assert batch(*COMMAND, "--wait", "0", env=proxy).counts == (2, 0, 0)


@pytest.mark.parametrize(
    ("change", "word"), [({"version": 2}, "formulas"), ({"defaults": {"pad": "16"}}, "defaults")]
)
def test_results_go_stale_when_the_server_changes(batch, server, change, word):
    batch(*COMMAND)
    server.formulas |= change
    outcome = batch(*COMMAND)
    assert (outcome.status, outcome.counts, len(server.requests)) == (1, (0, 0, 0), 2)
    assert ", 2 stale" in outcome.out
    assert f"stale: {batch.folder}/out/a_riesz.npy: made with other {word}" in outcome.err
    assert batch(*COMMAND, "--replace").counts == (2, 0, 0)
    assert batch(*COMMAND).counts == (0, 2, 0)
    assert batch.files() == RESULTS


def test_results_of_the_release_are_fresh_for_a_server_of_the_release(batch, server):
    server.formulas = None
    os.utime(batch.folder / "in/a.npy", (1e9, 1e9))
    batch.write("out/a_riesz.npy", b"old")
    line = f"a_riesz.npy\t3\t{batch.folder}/in/a.npy\triesz.\t5@1000000000.000000000 ?dx=2.0\n"
    batch.write("out/.freqnorm-batch/journal", line.encode())
    assert batch(*COMMAND, "dx=2.0").counts == (1, 1, 0)


def test_typing_the_earlier_default_keeps_results_fresh(batch, server):
    batch(*COMMAND)
    server.formulas["defaults"]["pad"] = "16"
    assert batch(*COMMAND, "pad=8.0").counts == (0, 2, 0)


def test_a_server_that_is_upgraded_in_mid_batch_stops_it(batch, server):
    server.script = iter([lambda handler: (server.formulas.update(version=2), cut_short(handler))])
    outcome = batch(*COMMAND)
    assert (outcome.status, batch.files()) == (1, {})
    assert "other formulas" in outcome.err


def test_an_edit_while_the_batch_runs_is_kept(batch, server):
    batch(*COMMAND)
    batch.write("in/a.npy", b"third")
    server.script = iter(
        [lambda handler: (batch.write("out/a_riesz.npy", b"mine!"), handler.reply(200, b"x"))]
    )
    assert batch(*COMMAND).counts == (0, 1, 1)
    assert batch.files()["a_riesz.npy"] == b"mine!"


def test_an_input_that_changes_during_its_job_is_done_again(batch, server):
    server.script = iter([lambda handler: (batch.write("in/a.npy", b"longer"), handler.reply(200, b"x"))])
    batch(*COMMAND)
    assert batch(*COMMAND).counts == (1, 1, 0)
    assert batch.files()["a_riesz.npy"] == b"longer"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_token_file_may_have_a_byte_order_mark(batch, server, encoding):
    batch.write("token", "s3cret\r\n".encode(encoding))
    batch(*COMMAND, "--token-file", "token")
    assert server.requests[0]["Authorization"] == "Bearer s3cret"


def test_a_private_authority_is_trusted_only_when_named(batch, server):
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out ca -subj /CN=test"
    )
    command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=batch.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(batch.folder / "ca", batch.folder / "key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    batch.url = batch.url.replace("http", "https")
    assert re.match("stopping: .*certificate", batch(*COMMAND).err)
    assert batch(*COMMAND, env={"CURL_CA_BUNDLE": "ca"}).counts == (2, 0, 0)
