"""How time and memory grow with ten times the voxels, or the frames."""

import math
import re
import subprocess
from pathlib import Path

import numpy as np

from bench import checks, curl
from bench.rows import TIMES, Row
from bench.session import Section, Session
from bench.workload import PEER_WORK, Shape, noise
from support import reference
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


def check(daemon: Daemon, job: curl.Job, repeats: Repeats) -> None:
    """With a periodic boundary, the result for a repeated block repeats the block's result."""
    wanted = reference.OPERATIONS[job.operation](noise(BLOCK), **PEER_WORK[job.operation])
    shape = np.multiply(repeats, (1, *BLOCK.zyx))
    result = checks.served(daemon, job.operation, job.parts, job.parameters).reshape(-1, *shape)
    for frame, z, y, x in ((0, 0, 0, 0), shape - (1, *BLOCK.zyx)):
        block = result[:, frame, z : z + BLOCK.nz, y : y + BLOCK.ny, x : x + BLOCK.nx]
        checks.require("freqnorm", job.operation, block, wanted)


def memory_megabytes(daemon: Daemon, engine: str) -> dict[str, float]:
    """The peak on the host, and what the daemon holds on the device, which its pool keeps after a job."""
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    memory = {}
    if peak := re.search(r"VmHWM:\s*(\d+)", status):
        memory["host memory"] = int(peak[1]) * 1024 / MEGABYTE
    if engine == "cuda":
        query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
        users = subprocess.run(query, capture_output=True, text=True, check=True).stdout
        for mib in re.findall(rf"^{daemon.process.pid}, (\d+)$", users, re.MULTILINE):
            memory["device memory"] = int(mib) * 2**20 / MEGABYTE
    return memory


def job_for(daemon: Daemon, operation: str, path: Path) -> curl.Job:
    return curl.Job(daemon.url, operation, {"volume": path}, PEER_WORK[operation] | {"frames": "first"})


def add_memory(session: Session, work: str, operation: str, inputs: dict[Repeats, Path]) -> None:
    """Takes no time into account, so it runs during the preparation."""
    memory = []
    for repeats, path in inputs.items():
        with session.start_daemon() as daemon:
            job = job_for(daemon, operation, path)
            job.send()
            memory.append(memory_megabytes(daemon, session.options.engine))
            check(daemon, job, repeats)
    small, large = memory
    for kind in sorted(small.keys() & large.keys(), reverse=True):
        session.add(
            Row(f"{work}, {kind}", large[kind], "MB").versus("a tenth", small[kind], TIMES, at_most=GROWTH)
        )


def measure(session: Session) -> None:
    cases = {}
    for what, both in REPEATS.items():
        inputs = {repeats: write_input(session.scratch, repeats) for repeats in both}
        for operation in OPERATIONS:
            work = f"{operation}, {GROWTH} times the {what}"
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
    Time may grow as N log N and memory as N. Memory is all that a new daemon has taken after one job. The
    inputs repeat a block of noise, whose result in float64 checks theirs.""",
    measure,
)
