"""Time on the device, with the data already there, beside CuPy, JAX and PyTorch."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from bench import checks, curl
from bench.programs import Program
from bench.rows import AS_FAST, PERCENT, Row
from bench.session import Section, Session
from bench.workload import DEFAULT_WORK, MRI, PEER_WORK, Inputs, Parameters, Shape, assignments, peer_work

REFERENCE_MAX_VOXELS = 128**3
GRID_BYTES_A_VOXEL = 4 * 4
GRACE_SECONDS = 10  # for a worker to notice its deadline
OURS, OURS_ON_CUFFT = "freqnorm", "freqnorm on cuFFT alone"
DAEMON_SETTINGS: dict[str, Parameters] = {OURS: {}, OURS_ON_CUFFT: {"fft": "cufft"}}


@dataclass
class Cell:
    """One operation at one shape, with the sampled result and the time of each contender."""

    operation: str
    shape: Shape
    parts: dict
    reference: np.ndarray | None = None
    samples: dict[str, np.ndarray] = field(default_factory=dict)
    ms: dict[str, float] = field(default_factory=dict)
    fft: str = ""

    def __str__(self) -> str:
        return f"{peer_work(self.operation)}, {self.shape}"

    def compute_reference(self) -> None:
        self.reference = checks.samples(
            checks.expected(self.operation, self.parts, PEER_WORK[self.operation])
        )

    def is_right(self, name: str) -> bool:
        """Without a reference, one of ours needs a peer that agrees with it, and a peer one of ours."""
        if self.reference is not None:
            witnesses = [self.reference]
        else:
            is_ours = name in DAEMON_SETTINGS
            witnesses = [s for other, s in self.samples.items() if (other in DAEMON_SETTINGS) != is_ours]
        return any(checks.agree(self.operation, self.samples[name], witness) for witness in witnesses)


def is_raced(row: Row) -> bool:
    """Whether the row is one of those that the geometric mean is taken over."""
    return "transforms" in row.details and bool(row.other) and not row.work.startswith("grid")


def sample_daemon(session: Session, name: str, cells: list[Cell]) -> None:
    path = session.scratch / "result"
    with session.start_daemon(**DAEMON_SETTINGS[name]) as daemon:
        for cell in cells:
            with session.attempt(f"{name}, {cell}"):
                curl.Job(daemon.url, cell.operation, cell.parts, PEER_WORK[cell.operation], path).send()
                cell.samples[name] = checks.samples(checks.saved(cell.operation, path))
    path.unlink(missing_ok=True)


def start_workers(session: Session, shape: Shape, deadline: float) -> dict[str, Program]:
    arguments = (str(shape), session.scratch, str(deadline))
    return {
        peer: session.enter_context(Program.python("bench.peers.worker", peer, *arguments))
        for peer in session.options.peers
    }


def await_workers(session: Session, workers: dict[Shape, dict[str, Program]], deadline: float) -> None:
    """Drops those that do not get ready."""
    versions = set()
    for shape, of_shape in workers.items():
        for peer in list(of_shape):
            with session.attempt(f"{peer}, {shape}"):
                worker = of_shape.pop(peer)
                ready = worker.read(deadline - time.monotonic())
                of_shape[peer] = worker
                versions.add(ready["version"])
                for reason in set(ready["not_compiled"].values()):
                    operations = [name for name, why in ready["not_compiled"].items() if why == reason]
                    session.fail(f"{peer} did not compile {', '.join(operations)} at {shape}: {reason}")
    session.note(f"Peers: {', '.join(sorted(versions)) or 'none'}.")


def time_peer(session: Session, worker: Program, cells: list[Cell]) -> None:
    for cell in cells:
        for name, answer in worker.ask(cell.operation).items():
            if "error" in answer:
                session.fail(f"{name}, {cell}: {answer['error']}")
            else:
                cell.samples[name], cell.ms[name] = np.array(answer["samples"]), answer["ms"]


def ask_time(timer: Program, operation: str, shape: Shape, parameters: Parameters) -> tuple[float, str]:
    timer.restart_if_ended()  # it exits at any error, which should cost one cell only
    answer = timer.ask(operation, *shape, *assignments(parameters))
    return float(answer["ms"]), answer["fft"]


def time_ours(session: Session, timers: dict[str, Program], cells: list[Cell]) -> None:
    for name, timer in timers.items():
        for cell in (cell for cell in cells if name in cell.samples):
            with session.attempt(f"{name}, {cell}"):
                cell.ms[name], fft = ask_time(timer, cell.operation, cell.shape, PEER_WORK[cell.operation])
                cell.fft = cell.fft or fft


def judge(session: Session, cell: Cell) -> Row | None:
    """The cell's row, without the times of wrong results."""
    if cell.reference is None and set(cell.samples) <= set(DAEMON_SETTINGS):
        times, checked = dict(cell.ms), "not checked"
    else:
        times = {name: ms for name, ms in cell.ms.items() if cell.is_right(name)}
        checked = "each other" if cell.reference is None else "float64"
    for name in cell.ms.keys() - times.keys():
        session.fail(
            f"{name}, {cell}: the result fails its check, so its {cell.ms[name]:.3g} ms are left out"
        )
    if OURS not in times:
        return None
    row = Row(str(cell), times.pop(OURS), details={"transforms": cell.fft, "checked by": checked} | times)
    peers = {name: ms for name, ms in times.items() if name not in DAEMON_SETTINGS}
    return row.versus(*min(peers.items(), key=lambda peer: peer[1]), AS_FAST) if peers else row


def add_summary(session: Session, rows: dict[str, Row], write_bytes_per_second: float) -> None:
    if raced := [row for row in rows.values() if is_raced(row)]:
        ours = statistics.geometric_mean(row.value for row in raced)
        theirs = statistics.geometric_mean(row.other_value for row in raced)
        mean = Row(f"on the device, geometric mean of {len(raced)} cells", ours)
        session.add(mean.versus("best peer of each", theirs, AS_FAST, at_least=2))
        worst = min(raced, key=lambda row: row.figure)
        session.add(replace(worst, work=f"on the device, worst cell: {worst.work}", details={}, at_least=1))
    for operation, target in (("riesz", 1), ("congruency", 2)):
        work = f"{peer_work(operation)}, {MRI}"
        if work in rows and rows[work].other:
            session.add(replace(rows[work], work=f"on the device, {work}", details={}, at_least=target))
    for shape in session.options.shapes:
        if shape.voxels >= MRI.voxels and (grid := rows.get(f"grid, {shape}")):
            row = Row(
                f"on the device, {grid.work}", GRID_BYTES_A_VOXEL * shape.voxels / grid.value / 1e6, "GB/s"
            )
            session.add(row.versus("write bandwidth", write_bytes_per_second / 1e9, PERCENT, at_least=90))


def add_defaults(session: Session, timers: dict[str, Program], shape: Shape) -> None:
    for operation, parameters in DEFAULT_WORK.items():
        if PEER_WORK.get(operation) != parameters:
            with session.attempt(work := f"{operation} with its defaults, {shape}"):
                (ms, fft), (on_cufft, _) = (
                    ask_time(t, operation, shape, parameters) for t in timers.values()
                )
                session.add(Row(work, ms, details={"transforms": fft, OURS_ON_CUFFT: on_cufft}))


def prepare(session: Session) -> tuple[dict[Shape, list[Cell]], dict[Shape, dict[str, Program]]]:
    start = time.monotonic()
    deadline = start + session.options.compile_seconds
    cells, workers = {}, {}
    for shape in sorted(session.options.shapes, key=lambda shape: shape.voxels):
        inputs = Inputs.write(session.scratch, shape)
        cells[shape] = [Cell(operation, shape, inputs.parts(operation)) for operation in PEER_WORK]
        workers[shape] = start_workers(session, shape, deadline)
    every_cell = [cell for of_shape in cells.values() for cell in of_shape]
    with ThreadPoolExecutor(2) as pool:
        done = pool.map(
            Cell.compute_reference, [c for c in every_cell if c.shape.voxels <= REFERENCE_MAX_VOXELS]
        )
        for name in DAEMON_SETTINGS:
            sample_daemon(session, name, every_cell)
        list(done)
    print(f"device: results and references took {time.monotonic() - start:.0f} s", flush=True)
    await_workers(session, workers, deadline + GRACE_SECONDS)
    return cells, workers


def measure(session: Session) -> None:
    cells, workers = prepare(session)
    program = session.options.build / "device_time"
    timers = {
        OURS: session.enter_context(Program(program)),
        OURS_ON_CUFFT: session.enter_context(Program(program, "cufft")),
    }

    session.wait_for_turn()
    write_bytes_per_second = timers[OURS].ask("write_bandwidth")["bytes_per_second"]
    rows = {}
    for shape, of_shape in cells.items():
        time_ours(session, timers, of_shape)
        for peer, worker in workers[shape].items():
            with session.attempt(f"{peer}, {shape}"), worker:
                time_peer(session, worker, of_shape)
        for row in filter(None, (judge(session, cell) for cell in of_shape)):
            rows[row.work] = row
            session.add(row)
        add_defaults(session, timers, shape)
    add_summary(session, rows, write_bytes_per_second)


SECTION = Section(
    "On the device",
    """Medians of back-to-back runs on float32 noise that is already on the device, with plans and compilation
    warm. The peers use the half spectrum and may keep whatever depends on the shape alone. A row names
    the parameters that make freqnorm do their work: a periodic boundary where its default is the mirror, and
    a fixed threshold. A time counts only if a sample of the result agrees with float64 or, above 128x128x128,
    with the other side's. Rows with default parameters have no peer, and "Each operation" checks those.""",
    measure,
    needs_gpu=True,
)
