"""How time and memory grow with ten times the voxels, or the frames."""

import math
import re
from pathlib import Path

import numpy as np

from bench import checks, curl
from bench.rows import TIMES, Row
from bench.session import Section, Session
from bench.workload import PEER_WORK, Shape, noise, peer_work
from support import reference
from support.client import Reply
from support.daemon import Daemon

BLOCK = Shape(64, 64, 48)
GROWTH = 10
# How often the block repeats along frames, z, y and x: in the small input, and in the large one.
REPEATS = {"voxels": ((1, 2, 4, 4), (1, 5, 8, 8)), "frames": ((3, 2, 2, 2), (30, 2, 2, 2))}
OPERATIONS = ("riesz", "congruency")
MEGABYTE = 1e6

Repeats = tuple[int, int, int, int]


def write_input(folder: Path, repeats: Repeats) -> Path:
    path = folder / f"{math.prod(repeats)}-blocks.npy"
    np.save(path, np.tile(noise(BLOCK), repeats))
    return path


def check(operation: str, result: np.ndarray, repeats: Repeats) -> None:
    """With a periodic boundary, the result for a repeated block repeats the block's result."""
    wanted = reference.OPERATIONS[operation](noise(BLOCK), **PEER_WORK[operation])
    shape = np.multiply(repeats, (1, *BLOCK.zyx))
    for frame, z, y, x in ((0, 0, 0, 0), shape - (1, *BLOCK.zyx)):
        block = result.reshape(-1, *shape)[:, frame, z : z + BLOCK.nz, y : y + BLOCK.ny, x : x + BLOCK.nx]
        checks.require("freqnorm", operation, block, wanted)


def memory_bytes(daemon: Daemon, reply: Reply) -> dict[str, int]:
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    peak = re.search(r"VmHWM:\s*(\d+) kB", status)
    memory = {"host memory": peak and 1024 * int(peak[1]), "device memory": reply.info.get("device_bytes")}
    return {kind: size for kind, size in memory.items() if size}


def job_for(daemon: Daemon, operation: str, path: Path) -> curl.Job:
    return curl.Job(daemon.url, operation, {"volume": path}, PEER_WORK[operation] | {"frames": "first"})


def add_memory(session: Session, work: str, operation: str, inputs: dict[Repeats, Path]) -> None:
    """Takes no time into account, so it runs during the preparation."""
    memory = []
    for repeats, path in inputs.items():
        with session.start_daemon() as daemon:
            job = job_for(daemon, operation, path)
            reply = checks.post(daemon, operation, job.parts, job.parameters)
            memory.append(memory_bytes(daemon, reply))
        check(operation, reply.array, repeats)
    small, large = memory
    for kind in large:
        row = Row(f"{work}, {kind}", large[kind] / MEGABYTE, "MB")
        session.add(row.versus("a tenth", small[kind] / MEGABYTE, TIMES, at_most=GROWTH))


def measure(session: Session) -> None:
    cases = {}
    for what, both in REPEATS.items():
        inputs = {repeats: write_input(session.scratch, repeats) for repeats in both}
        for operation in OPERATIONS:
            work = f"{peer_work(operation)}, {GROWTH} times the {what}"
            add_memory(session, work, operation, inputs)
            cases[work] = operation, inputs
    daemon = session.enter_context(session.start_daemon())

    session.wait_for_turn()
    for work, (operation, inputs) in cases.items():
        jobs = [job_for(daemon, operation, path) for path in inputs.values()]
        curl.race(jobs, 1)
        small, large = curl.race(jobs, 3)
        voxels = BLOCK.voxels * min(map(math.prod, inputs))
        n_log_n = GROWTH * math.log(GROWTH * voxels) / math.log(voxels)
        row = Row(f"{work}, time", large.ms, details=large.stages)
        session.add(row.versus("a tenth", small.ms, TIMES, at_most=n_log_n))


SECTION = Section(
    "Growth",
    """The whole job with curl at 512x512x240 beside 256x256x96, and for 30 frames of 128x128x96 beside 3.
    Time may grow as N log N and memory as N. Host memory is a new daemon's peak after one job, and device
    memory what the job was given. The inputs repeat a block of noise, whose result in float64 checks
    theirs.""",
    measure,
)
