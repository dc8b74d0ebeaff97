"""Every operation through every format and through `freqnormd run`, on odd shapes, to show the worst gap."""

import functools
from pathlib import Path

from bench import checks, curl
from bench.rows import TIMES, Row
from bench.sections.operations import beside_floor
from bench.session import Section, Session
from bench.stopwatch import seconds_each
from bench.workload import DEFAULT_WORK, Inputs, Parameters, Shape, assignments
from support.daemon import Daemon

CHECKED, LARGE = Shape(45, 37, 29), Shape(191, 173, 117)
ROUNDS = {CHECKED: 2, LARGE: 1}
FORMATS = ("npy", "raw", "nii", "nii.gz", "mrc", "mrc.gz", "nrrd", "tiff")
NO_COMPLEX = ("nrrd", "tiff")


def convert(daemon: Daemon, npy: Inputs, shape: Shape, extension: str) -> Inputs:
    """Through a filter that passes everything."""
    converted = Inputs.named(npy.volume.parent, shape, extension)
    for source, target in zip(npy, converted, strict=True):
        if source != target:
            curl.Job(
                daemon.url, "filter", {"volume": source}, {"bfactor": 0, "format": extension}, target
            ).send()
    return converted


def parameters_for(operation: str, shape: Shape, extension: str) -> Parameters:
    size = shape._asdict() if extension == "raw" else {}
    output = {"format": "npy"} if operation == "normalize" and extension in NO_COMPLEX else {}
    return DEFAULT_WORK[operation] | size | output


def run_locally(session: Session, operation: str, parts: dict[str, Path]) -> Path:
    result = session.scratch / ("result.json" if operation in checks.TABLE_COLUMNS else "result.npy")
    more = DEFAULT_WORK[operation] | {name: path for name, path in parts.items() if name != "volume"}
    session.run_command("run", operation, parts["volume"], result, *assignments(more))
    return result


def check(session: Session, daemon: Daemon, operation: str, inputs: dict[str, Inputs]) -> None:
    parts = inputs["npy"].parts(operation)
    wanted = checks.expected(operation, parts, DEFAULT_WORK[operation])
    for extension, files in inputs.items():
        parameters = parameters_for(operation, CHECKED, extension)
        result = checks.served(daemon, operation, files.parts(operation), parameters)
        checks.require(extension, operation, result, wanted)
    checks.require("run", operation, checks.saved(operation, run_locally(session, operation, parts)), wanted)


def add_rows(
    session: Session, server: str, floor: str, operation: str, shape: Shape, inputs: dict[str, Inputs]
) -> None:
    npy = inputs["npy"].parts(operation)
    requests = {
        name: (f.parts(operation), parameters_for(operation, shape, name)) for name, f in inputs.items()
    }
    requests["npy to png"] = npy, DEFAULT_WORK[operation] | {"format": "png"}
    rows = {}
    for name, (parts, parameters) in requests.items():
        with session.attempt(work := f"{operation}, {shape}, {name}"):
            rows[name] = beside_floor(
                work, curl.Job(server, operation, parts, parameters), floor, ROUNDS[shape]
            )
            session.add(rows[name])
    with session.attempt(work := f"{operation}, {shape}, npy through `freqnormd run`"):
        ms = 1e3 * seconds_each(functools.partial(run_locally, session, operation, npy))
        session.add(Row(work, ms).versus("the daemon", rows["npy"].value, TIMES))


def measure(session: Session) -> None:
    daemon, floor = session.enter_context(session.start_daemon()), session.start_no_work_server()
    inputs = {}
    for shape in ROUNDS:
        npy = Inputs.write(session.scratch, shape)
        inputs[shape] = {extension: convert(daemon, npy, shape, extension) for extension in FORMATS}
    right = []
    for operation in DEFAULT_WORK:
        with session.attempt(operation):
            check(session, daemon, operation, inputs[CHECKED])
            right.append(operation)

    session.wait_for_turn()
    for shape, files in inputs.items():
        for operation in right:
            add_rows(session, daemon.url, floor, operation, shape, files)


SECTION = Section(
    "Survey",
    f"""Every operation with its defaults on two odd shapes, with the result in the input's format, the worst
    gap to the wire first. Rows at {LARGE} and of `freqnormd run`, which include its start, are single runs.
    At {CHECKED} the result of each input format was checked against float64.""",
    measure,
    worst_first=True,
)
