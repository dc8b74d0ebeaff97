"""The CPU engine beside SciPy, with the same number of threads."""

import time
from pathlib import Path

import numpy as np
import scipy

from bench import checks, curl
from bench.peers import with_scipy
from bench.results import core_count
from bench.rows import AS_FAST, Row
from bench.session import Section, Session
from bench.stopwatch import seconds_each
from bench.workload import MRI, PEER_WORK, SMALL, Inputs, Shape, peer_work

SHAPES = [MRI, Shape(197, 233, 189)]
TARGETS = {"riesz": 2, "congruency": 5}
LATER_REQUESTS = 3
SCIPY_SECONDS = 0.5  # of repeats after the first


def engine_ms(timing: curl.Timing) -> float:
    return timing.stages["plan"] + timing.stages["compute"]


def time_ours(session: Session, operation: str, parts: dict[str, Path]) -> tuple[float, float, np.ndarray]:
    """The first request to a new daemon, the later ones, and a sample of the result."""
    with session.start_daemon(engine="cpu", threads=core_count()) as daemon:
        job = curl.Job(daemon.url, operation, parts, PEER_WORK[operation])
        first = job.send()
        later = curl.median(job.send() for _ in range(LATER_REQUESTS))
        result = checks.served(daemon, operation, parts, PEER_WORK[operation])
    return engine_ms(first), engine_ms(later), checks.samples(result)


def time_scipy(operation: str, shape: Shape, volume: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The first call, with its multipliers; the best of the later ones, which keep them; and a sample."""
    start = time.perf_counter()
    function = with_scipy.set_up(operation, shape, core_count())
    result = function(volume)
    first = time.perf_counter() - start
    later: list[float] = []
    while sum(later) < SCIPY_SECONDS:
        later.append(seconds_each(lambda: function(volume)))
    return 1e3 * first, 1e3 * min(later), checks.samples(result)


def measure(session: Session) -> None:
    parts = {shape: Inputs.write(session.scratch, shape).parts("riesz") for shape in (SMALL, *SHAPES)}
    for operation in TARGETS:
        result = with_scipy.set_up(operation, SMALL, 1)(np.load(parts[SMALL]["volume"]))
        wanted = checks.expected(operation, parts[SMALL], PEER_WORK[operation])
        checks.require("SciPy", operation, checks.samples(result), checks.samples(wanted))

    session.wait_for_turn()
    peer = f"SciPy {scipy.__version__}"
    for shape in SHAPES:
        for operation, target in TARGETS.items():
            with session.attempt(work := f"CPU engine, {peer_work(operation)}, {shape}"):
                *ours, our_sample = time_ours(session, operation, parts[shape])
                *theirs, their_sample = time_scipy(operation, shape, np.load(parts[shape]["volume"]))
                checks.require("freqnorm", operation, our_sample, their_sample, slack=2)
                for when, our_ms, their_ms in zip(("first request", "later"), ours, theirs, strict=True):
                    session.add(
                        Row(f"{work}, {when}", our_ms).versus(peer, their_ms, AS_FAST, at_least=target)
                    )


SECTION = Section(
    "On the CPU",
    """Both sides have a thread for each core. freqnorm's time is the `plan` and `compute` stages of
    Server-Timing, in a new daemon for the first request. SciPy computes its multipliers in its first call and
    keeps them for the later ones. A row names the parameters that make freqnorm do the same work. SciPy's
    results were checked against float64 at 64x64x64, and freqnorm's against SciPy's.""",
    measure,
)
