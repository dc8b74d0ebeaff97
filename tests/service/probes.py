"""Ways to misbehave as a client, and to watch what the daemon does about it."""

import contextlib
import http.client
import re
import socket
import subprocess
import time
from pathlib import Path

from support.client import TIMEOUT_SECONDS, Reply
from support.environment import ENGINE

MIB = 1 << 20
# What the manual states for the program itself, beside memory_bytes.
FIXED_BYTES = {"cpu": 128 * MIB, "cuda": 512 * MIB}[ENGINE]


def eventually(condition, what="the condition"):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{what} never came"
        time.sleep(0.01)
    return value


def metric(daemon, name):
    """The sum of the series that start with that name, or with that name and those labels."""
    values = re.findall(
        rf"^{re.escape(name)}(?:[{{,\"][^ ]*)? (\S+)$", daemon.get("/metrics").text, re.MULTILINE
    )
    return sum(map(float, values))


def await_metric(daemon, name, value):
    eventually(lambda: metric(daemon, name) == value, f"{name} = {value}")


def await_state(daemon, state):
    """The entry in /v1/jobs of a job that is in that state."""

    def find():
        jobs = daemon.get("/v1/jobs").json
        return next((job for listed in jobs.values() for job in listed if job["state"] == state), None)

    return eventually(find, f"a job in the state {state}")


def memory_status(daemon, field):
    """A field such as VmRSS or VmHWM, in bytes."""
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", status)[1])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def curl(*arguments, check=True, **options):
    command = ["curl", "-q", "--silent", "--show-error", "--noproxy", "*", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS, check=False, **options)
    assert not check or done.returncode == 0, done.stderr
    return done


class RawRequest:
    """A request whose head is sent at once, and whose body and reply the test takes at its own pace."""

    def __init__(self, daemon, path, length=None, headers=(), method="POST", wrap=None):
        self.socket = socket.create_connection((daemon.host, daemon.port), TIMEOUT_SECONDS)
        if wrap:
            self.socket = wrap(self.socket)
        lines = [f"{method} {path} HTTP/1.1", "Host: localhost", *headers]
        if length is not None:
            lines.append(f"Content-Length: {length}")
        self.send("\r\n".join([*lines, "", ""]).encode())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def send(self, data):
        self.socket.sendall(data)
        return self

    def send_chunk(self, data):
        return self.send(b"%x\r\n%s\r\n" % (len(data), data))

    def response(self):
        """With its headers read and its body not."""
        response = http.client.HTTPResponse(self.socket)
        response.begin()
        return response

    def reply(self):
        with self.response() as response:
            return Reply(response.status, response.headers, response.read())

    def close(self):
        self.socket.close()


def start_job(daemon, path, body):
    """A whole request whose reply has yet to be read."""
    return RawRequest(daemon, path, len(body)).send(body)


@contextlib.contextmanager
def running_proxy(command, client):
    """Runs a proxy until the block ends, and gives its client once it answers."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: process.poll() is not None or curl(f"{client.url}/readyz", check=False).stdout)
            assert process.poll() is None
            yield client
        finally:
            process.kill()
