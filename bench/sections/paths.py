"""A job on the server's files, beside curl to a file and beside only reading and writing."""

import filecmp
import secrets
import statistics
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench import checks, curl
from bench.programs import Program
from bench.rows import AS_FAST, TIMES, Row
from bench.session import Section, Session
from bench.workload import MRI, Shape, noise

OPERATION = "congruency"  # its result is as large as its input, like the floor's
# With the rounds of each. The CPU engine would take minutes for the larger ones.
ROUNDS = {MRI: 9, Shape(512, 512, 512): 3, Shape(960, 960, 640): 2}
BLOCK = Shape(64, 64, 64)


@dataclass(frozen=True)
class Case:
    shape: Shape
    uploaded: curl.Job
    on_server: curl.Job
    floor: Program

    @property
    def result(self) -> Path:
        return self.uploaded.output

    def run_on_server(self) -> curl.Timing:
        self.result.unlink(missing_ok=True)
        return self.on_server.send()

    def run_floor(self) -> dict[str, float]:
        self.result.unlink(missing_ok=True)
        return dict(self.floor.ask())


def prepare(session: Session, uploaded: curl.Job, shape: Shape) -> Case:
    """Also warms every side up: the daemon pins its largest buffers on their second use."""
    source, result = session.scratch / f"{shape}.npy", uploaded.output
    np.save(source, np.tile(noise(BLOCK), np.floor_divide(shape.zyx, BLOCK.zyx)))
    case = Case(
        shape,
        replace(uploaded, parts={"volume": source}),
        replace(uploaded, parameters={"in": source, "out": result}, output=session.scratch / "info.json"),
        session.enter_context(Program(session.options.build / "paths_floor", source, result)),
    )
    case.uploaded.send()
    wanted = checks.samples(checks.saved(OPERATION, result))
    case.run_on_server()
    checks.require("the job on paths", OPERATION, checks.samples(checks.saved(OPERATION, result)), wanted)
    case.run_floor()
    assert filecmp.cmp(source, result, shallow=False), "the floor's copy differs"
    result.unlink()
    return case


def time_case(session: Session, case: Case) -> None:
    rounds = [
        (case.run_on_server(), case.uploaded.send(), case.run_floor()) for _ in range(ROUNDS[case.shape])
    ]
    on_server, uploaded, floors = zip(*rounds, strict=True)
    ours = curl.median(on_server)
    floor = {step: statistics.median(each[step] for each in floors) for step in floors[0]}
    details = ours.stages | {f"floor's {step}": ms for step, ms in floor.items()}
    row = Row(f"{OPERATION}, {case.shape}, {case.shape.voxels >> 18} MiB, on paths", ours.ms, details=details)
    session.add(row.versus("curl to a file", curl.median(uploaded).ms, AS_FAST, at_least=2.5))
    session.add(row.versus("only reading and writing", sum(floor.values()), TIMES, at_most=1.3))


def measure(session: Session) -> None:
    token, token_file = secrets.token_hex(16), session.scratch / "token"
    token_file.write_text(token)
    daemon = session.start_daemon(roots=session.scratch, token_file=token_file, idle_seconds=3600)
    url = session.enter_context(daemon).url
    uploaded = curl.Job(url, OPERATION, {}, {}, session.scratch / "result.npy", token)
    # The largest case takes half of an H100's memory, which other sections need while they prepare.
    session.wait_for_turn()
    cases = [
        prepare(session, uploaded, shape) for shape in (ROUNDS if session.options.engine == "cuda" else [MRI])
    ]
    for case in cases:
        time_case(session, case)
        case.floor.close()


SECTION = Section(
    "Files on the server",
    """Float32 npy to a new npy file, in /dev/shm where that has 8 GiB free; medians, with the three taking
    turns. The job on paths and the upload go to one daemon, are timed by curl, and were checked to agree. The
    floor only moves the file to the device and back to a new file, on 16 threads. `receive` is our reading,
    and `send` our writing.""",
    measure,
)
