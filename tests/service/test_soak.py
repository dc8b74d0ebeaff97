"""FREQNORM_TEST_SOAK_JOBS mixed jobs from 32 clients, a fifth of them bad, cut or abandoned."""

import gzip
import os
import random
import re
import socket
import struct
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from probes import MIB, RawRequest, await_metric, eventually, memory_status, metric, start_job
from support.accuracy import assert_right, result_of
from support.client import multipart, npy_bytes, query
from support.jobs import BOUNDARIES, IN_SPACE, ON_VOXELS, required
from support.volumes import scene

JOBS = int(os.environ.get("FREQNORM_TEST_SOAK_JOBS", "600"))
CLIENTS = 32
ROUNDS = 5
SHAPES = [(1, 24, 31), (9, 12, 14), (16, 16, 16), (23, 20, 17), (32, 32, 32), (30, 48, 40)]


@dataclass
class Case:
    operation: str
    volume: np.ndarray
    parameters: dict
    path: str
    body: bytes
    headers: dict
    right_replies: set = field(default_factory=set)

    def check(self, reply):
        """A reply that was found right before need not meet the reference again."""
        if reply.ok().body not in self.right_replies:
            assert_right(result_of(reply), self.operation, self.volume, **self.parameters)
            self.right_replies.add(reply.body)


def make_case(seed, operation, shape):
    choose = random.Random(seed).choice
    volume = (100 * scene(shape, seed)).astype(choose(["<f4", ">f4", "<i2", "<f8"]))
    parameters = required(operation, volume) | {"dz": choose([1, 2.5])}
    if operation in IN_SPACE:
        parameters["boundary"] = choose(BOUNDARIES)
        if parameters["boundary"] == "zero":
            parameters["pad"] = 4
    fields = {name: value for name, value in parameters.items() if name != "reference"}
    fields["format"] = "json" if operation in ("spectrum", "fsc") else "npy"
    body = choose([bytes, gzip.compress])(npy_bytes(volume))
    if "reference" in parameters:
        form = multipart({"volume": body, "reference": parameters["reference"]}, fields)
        return Case(operation, volume, parameters, f"/v1/{operation}", *form)
    return Case(operation, volume, parameters, f"/v1/{operation}{query(fields)}", body, {})


def good(daemon, case):
    case.check(daemon.request("POST", case.path, case.body, case.headers))


def chunked(daemon, case):
    case.check(daemon.request("POST", case.path, iter([case.body[:999], case.body[999:]]), case.headers))


def damaged(daemon, case):
    assert daemon.request("POST", case.path, case.body[: len(case.body) // 2], case.headers).status in (
        400,
        422,
    )


def misspelt(daemon, case):
    daemon.post(case.operation, case.body, pda=2).problem(400)


def too_large(daemon, case):
    daemon.get("/v1/grid", nx=4096, ny=4096, nz=len(case.body)).problem(413)


def cut(daemon, case):
    with RawRequest(daemon, case.path, len(case.body)) as request:
        request.send(case.body[:500])


def abandoned(daemon, case):
    start_job(daemon, "/v1/congruency", npy_bytes(case.volume)).close()


def reset_in_download(daemon, case):
    with RawRequest(daemon, f"/v1/grid?nx=128&ny=128&nz={case.volume.shape[0]}", method="GET") as request:
        assert request.socket.recv(12) == b"HTTP/1.1 200"
        request.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


BAD = [damaged, misspelt, too_large, cut, abandoned, reset_in_download]
MIX = BAD + 18 * [good] + 6 * [chunked]


def count_entries(daemon, folder):
    return len(list(Path(f"/proc/{daemon.process.pid}", folder).iterdir()))


def count_sockets(daemon):
    return sum(descriptor.is_socket() for descriptor in Path(f"/proc/{daemon.process.pid}/fd").iterdir())


def is_sanitized(daemon):
    """A sanitizer's own memory grows with every allocation and thread."""
    return re.search(r"lib[at]san", Path(f"/proc/{daemon.process.pid}/maps").read_text())


def settle(daemon, sockets):
    """Resident memory, descriptors and threads once the daemon is at rest."""
    await_metric(daemon, "freqnorm_jobs_open", 0)
    await_metric(daemon, "freqnorm_memory_used_bytes", 0)
    await_metric(daemon, "freqnorm_memory_held_bytes", 0)
    await_metric(daemon, "freqnorm_device_memory_held_bytes", 0)
    eventually(lambda: count_sockets(daemon) <= sockets, "the end of every connection")
    return memory_status(daemon, "VmRSS"), count_entries(daemon, "fd"), count_entries(daemon, "task")


def test_soak(start_daemon):
    daemon = start_daemon(memory_bytes="96M", idle_seconds=0.5, stall_seconds=600)
    pairs = [(operation, shape) for operation in ON_VOXELS for shape in SHAPES]
    cases = [make_case(seed, *pair) for seed, pair in enumerate(pairs)]
    sockets = count_sockets(daemon)
    choose, done, levels, start = random.Random(0).choice, Counter(), [], time.monotonic()

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda case: good(daemon, case), cases))
        for _ in range(ROUNDS):
            jobs = [(MIX[index % len(MIX)], choose(cases)) for index in range(JOBS // ROUNDS)]
            list(pool.map(lambda job: job[0](daemon, job[1]), jobs))
            done.update(kind.__name__ for kind, _ in jobs)
            levels.append(settle(daemon, sockets))

    resident, descriptors, threads = zip(*levels, strict=True)
    print(f"\n{done.total()} jobs in {time.monotonic() - start:.0f} s: {dict(done)}")
    print(f"at rest after each round: {[round(size / MIB, 1) for size in resident]} MiB resident,")
    print(f"{descriptors} descriptors, {threads} threads")
    assert metric(daemon, "freqnorm_jobs_total") == len(cases) + done.total()
    assert "status=5" not in daemon.log
    assert descriptors[-1] <= descriptors[0] and threads[-1] <= threads[0] + 1
    assert is_sanitized(daemon) or resident[-1] <= max(resident[:2]) + 24 * MIB
