"""What a stream of CT series, each with another number of slices, costs in planning."""

import contextlib
import io
import statistics
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bench import checks, curl
from bench.rows import MORE, Row
from bench.session import Section, Session
from bench.workload import SMALL, Inputs, Shape, scan
from support import reference
from support.daemon import Daemon

SIDE, FIRST_LENGTH = 512, 100
AGAIN_EVERY = 4  # of the lengths, which are then seen again
SLOW_UPLOADS, SLOW_UPLOAD_SECONDS = 2, 1
WARMED_LENGTHS = 4
FLOAT16_SLACK = 100
TARGET_MS = 10


class Series:
    """Volumes that repeat one slice, so that the slice's own transform checks every length."""

    def __init__(self) -> None:
        plane = scan(Shape(SIDE, SIDE, 1))
        self._slice = plane.tobytes()
        self._wanted = reference.riesz(plane, outputs="x").reshape(1, -1)

    def _body(self, header: bytes, length: int, seconds: float) -> Iterator[bytes]:
        yield header
        for _ in range(length):
            if seconds:
                time.sleep(seconds / length)
            yield self._slice

    def plan_ms(self, daemon: Daemon, length: int, upload_seconds: float = 0) -> float:
        header = io.BytesIO()
        fields = {"descr": "<i2", "fortran_order": False, "shape": (length, SIDE, SIDE)}
        np.lib.format.write_array_header_1_0(header, fields)
        body = self._body(header.getvalue(), length, upload_seconds)
        size = {"Content-Length": str(header.tell() + length * len(self._slice))}
        reply = daemon.request("POST", "/v1/riesz?outputs=x&dtype=float16", body, size).ok()
        last_slice = np.frombuffer(reply.body[-2 * SIDE * SIDE :], np.float16).reshape(1, -1)
        checks.require(f"{length} slices", "riesz", last_slice, self._wanted, FLOAT16_SLACK)
        return curl.stage_times(reply.headers["Server-Timing"])["plan"]

    def row(
        self, work: str, daemon: Daemon, lengths: Iterable[int], target: float | None, seconds: float = 0
    ) -> Row:
        times = [self.plan_ms(daemon, length, seconds) for length in lengths]
        details = {"median": statistics.median(times), "volumes": str(len(times))}
        return Row(f"longest planning, {work}", max(times), details=details, at_most=target)


@contextlib.contextmanager
def small_jobs(job: curl.Job) -> Iterator[list[float]]:
    """Sends the job over and over while the block runs, and collects its times."""
    times: list[float] = []
    stop = threading.Event()

    def send() -> None:
        while not stop.is_set():
            times.append(job.send().ms)

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send)
        try:
            yield times
        finally:
            stop.set()
        sending.result()


def measure(session: Session) -> None:
    cache = {"CUDA_CACHE_PATH": str(session.scratch / "kernels")}
    small, series = Inputs.write(session.scratch, SMALL).parts("riesz"), Series()
    lengths = range(FIRST_LENGTH, FIRST_LENGTH + session.options.ct_volumes)
    again = lengths[::AGAIN_EVERY]
    slow = range(lengths.stop, lengths.stop + SLOW_UPLOADS)
    warmed = range(slow.stop, slow.stop + WARMED_LENGTHS)

    with session.start_daemon(env=cache) as daemon:
        small_job = curl.Job(daemon.url, "riesz", small, {})
        small_job.send()
        session.wait_for_turn()
        with small_jobs(small_job) as while_planning:
            session.add(series.row(f"{SIDE}x{SIDE}xN at first sight", daemon, lengths, None))
        with small_jobs(small_job) as without_planning:
            session.add(series.row("lengths seen before", daemon, again, TARGET_MS))
        busy, calm = (float(np.percentile(times, 99)) for times in (while_planning, without_planning))
        details = {"median": statistics.median(while_planning), "longest": max(while_planning)}
        row = Row(f"riesz, {SMALL}, beside new lengths, 99th percentile", busy, details=details)
        session.add(row.versus("beside known lengths", calm, MORE, at_most=TARGET_MS))
        work = f"new lengths behind an upload of {SLOW_UPLOAD_SECONDS} s"
        session.add(series.row(work, daemon, slow, TARGET_MS, SLOW_UPLOAD_SECONDS))

    session.run_command("warm", f"{SIDE}x{SIDE}x{warmed[0]}-{warmed[-1]}", env=cache)
    with session.start_daemon(env=cache) as daemon:
        session.add(series.row("lengths seen before a restart", daemon, again, TARGET_MS))
        session.add(series.row("new lengths after `freqnormd warm`", daemon, warmed, TARGET_MS))


SECTION = Section(
    "Planning for CT series",
    """One client sends int16 volumes of 100 slices and more, each with another number, to a daemon whose
    cache of kernels starts empty. Planning is the `plan` stage of Server-Timing: what a job still waits once
    its upload has ended. A second client sends small jobs meanwhile. A slice of every result was checked
    against float64.""",
    measure,
    needs_gpu=True,
)
