"""Times one library at one shape, with the data on the device.

    python -m bench.peers.worker PEER SHAPE INPUT_FOLDER DEADLINE

It compiles until the deadline on the monotonic clock, prints a line when it is ready, and then answers each
line `OPERATION` with one line of JSON: for each variant a sample of its result and its time, or its error.
"""

import contextlib
import importlib
import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from bench.checks import sample
from bench.peers import PEERS, Function, Library
from bench.stopwatch import median_ms
from bench.workload import PEER_WORK, Inputs, Shape

ENVIRONMENT = {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # the GPU is shared with the other peers
    "TORCHINDUCTOR_COMPILE_THREADS": "1",  # and so are the cores
}


def take_standard_output() -> TextIO:
    """Sends whatever a library prints to standard error instead."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return answers


def described(error: Exception) -> str:
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"


def measure(library: Library, set_up: Callable[..., Function], volumes: list[Any]) -> dict[str, Any]:
    try:
        function = set_up(*volumes)
        samples = [sample(channel).tolist() for channel in function(*volumes)]
        return {"samples": samples, "ms": median_ms(lambda: function(*volumes), library.wait)}
    except Exception as error:
        return {"error": described(error)}


def compile_all(library: Library, volumes: dict[str, list[Any]], deadline: float) -> dict[str, str]:
    """Gives the reason for each operation that was not compiled. The deadline interrupts like Ctrl-C."""
    not_compiled = dict.fromkeys(volumes, "no time was left")
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 1e-3))
        for operation, arguments in volumes.items():
            try:
                library.compile(operation, arguments)
                del not_compiled[operation]
            except Exception as error:
                not_compiled[operation] = described(error)
            if time.monotonic() > deadline:
                break
        signal.setitimer(signal.ITIMER_REAL, 0)
    return not_compiled


def main(peer: str, shape_text: str, folder: str, deadline: str) -> None:
    answers, shape = take_standard_output(), Shape.parse(shape_text)
    os.environ.update(ENVIRONMENT)
    library: Library = importlib.import_module(PEERS[peer]).Peer(shape)
    inputs = Inputs.named(Path(folder), shape)
    uploaded = {path: library.upload(np.load(path)) for path in inputs}
    volumes = {operation: [uploaded[p] for p in inputs.parts(operation).values()] for operation in PEER_WORK}

    not_compiled = compile_all(library, volumes, float(deadline))
    print(json.dumps({"version": library.version, "not_compiled": not_compiled}), file=answers)

    for operation in map(str.strip, sys.stdin):
        variants = library.variants(operation).items()
        answer = {name: measure(library, set_up, volumes[operation]) for name, set_up in variants}
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
