"""A call of the Python package: on device arrays beside the device's own time, and on NumPy beside HTTP."""

import functools
import importlib
import io
import sys
import urllib.request
from typing import Any

import numpy as np

from bench import checks
from bench.programs import Program
from bench.rows import AS_FAST, TIMES, Row
from bench.sections.device import ask_time
from bench.session import Section, Session
from bench.stopwatch import median_ms
from bench.workload import MRI, PEER_WORK, Shape, noise
from support.client import npy_bytes

SHAPES = [Shape(128, 128, 128), MRI]
OPERATIONS = ["riesz", "congruency"]
ALLOWED_FACTOR, ALLOWED_MS = 1.1, 0.03


def over_http(url: str, operation: str, volume: np.ndarray) -> np.ndarray:
    """The recipe of docs/recipes.md, with the standard library's client."""
    request = urllib.request.Request(
        f"{url}/v1/{operation}", npy_bytes(volume), {"Content-Type": "application/x-npy"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return np.load(io.BytesIO(reply.read()))


def require_same(operation: str, result: Any, wanted: np.ndarray) -> None:
    ours, theirs = (np.array([checks.sample(array).tolist()]) for array in (result, wanted))
    if not checks.agree(operation, ours, theirs):
        raise ValueError("the result fails its check")


def time_on_device(session: Session, freqnorm: Any, timer: Program, name: str, shape: Shape) -> None:
    volume, place = noise(shape), {"device": "cuda"} if name == "torch" else {}
    array = importlib.import_module(name).asarray(volume, **place)
    for operation in OPERATIONS:
        call = functools.partial(getattr(freqnorm, operation), **PEER_WORK[operation])
        require_same(operation, call(array), call(volume))
        device_ms, _ = ask_time(timer, operation, shape, PEER_WORK[operation])
        ms = median_ms(functools.partial(call, array), id)
        row = Row(f"{operation}, {shape}, from {name}", ms, details={"on the device": device_ms})
        session.add(
            row.versus("1.1x that and 30 us", ALLOWED_FACTOR * device_ms + ALLOWED_MS, TIMES, at_most=1)
        )


def measure(session: Session) -> None:
    sys.path.insert(0, str(session.options.build / "site"))
    freqnorm = importlib.import_module("freqnorm")
    on_gpu = session.options.engine == "cuda"
    frameworks = [name for name in ("cupy", "torch") if on_gpu and name in session.options.peers]
    for name in frameworks:
        with session.attempt(name):
            importlib.import_module(name)
    daemon = session.enter_context(session.start_daemon())
    timer = session.enter_context(Program(session.options.build / "device_time")) if frameworks else None
    shape = MRI if on_gpu else SHAPES[0]
    volume = noise(shape)

    session.wait_for_turn()
    for operation in OPERATIONS:
        ours = functools.partial(getattr(freqnorm, operation), volume)
        theirs = functools.partial(over_http, daemon.url, operation, volume)
        require_same(operation, ours(), theirs())
        row = Row(f"{operation}, {shape}, from NumPy", median_ms(ours, id))
        session.add(row.versus("over HTTP", median_ms(theirs, id), AS_FAST, at_least=10 if on_gpu else None))
    for name in frameworks:
        for shape in SHAPES:
            with session.attempt(f"{name}, {shape}"):
                assert timer
                time_on_device(session, freqnorm, timer, name, shape)


SECTION = Section(
    "From Python",
    """Medians of back-to-back calls, each of which allocates its result and returns when that is whole. On
    device arrays congruency has a periodic boundary and a fixed threshold, as in the section on the device.
    A result from NumPy is checked against the daemon's, and one on the device against that from NumPy.""",
    measure,
)
