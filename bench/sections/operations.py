"""Every operation with its defaults, as a whole job, and a chain beside its steps."""

from bench import checks, curl
from bench.programs import Program
from bench.rows import AS_FAST, TIMES, Row
from bench.sections.device import ask_time
from bench.session import Section, Session
from bench.workload import DEFAULT_WORK, MRI, SMALL, Inputs
from support import reference
from support.daemon import Daemon

STEPS = ("filter", "monogenic")
CHAIN, CHAIN_PARAMETERS = ",".join(STEPS), DEFAULT_WORK["filter"]


def beside_floor(work: str, job: curl.Job, no_work_server: str, rounds: int) -> Row:
    """Runs the job once untimed, then in turns with the server that only moves its bytes."""
    floor = job.without_work(no_work_server, job.send().received_bytes)
    ours, wire = curl.race([job, floor], rounds)
    return Row(work, ours.ms, details=ours.stages).versus("no-work server", wire.ms, TIMES)


def check_chain(daemon: Daemon, inputs: Inputs) -> None:
    parts = inputs.parts(CHAIN)
    wanted = checks.load_parts(parts)["volume"]
    for step in STEPS:
        wanted = reference.run(step, wanted, **DEFAULT_WORK[step])
    result = checks.served(daemon, CHAIN, parts, CHAIN_PARAMETERS)
    checks.require("freqnorm", CHAIN, result, checks.channels(CHAIN, wanted))


def beside_steps(timer: Program) -> Row:
    steps = {f"{step} alone": ask_time(timer, step, MRI, DEFAULT_WORK[step])[0] for step in STEPS}
    row = Row(
        f"{CHAIN}, {MRI}, on the device", ask_time(timer, CHAIN, MRI, CHAIN_PARAMETERS)[0], details=steps
    )
    return row.versus("its two steps", sum(steps.values()), AS_FAST)


def measure(session: Session) -> None:
    daemon, floor = session.enter_context(session.start_daemon()), session.start_no_work_server()
    small, large = (Inputs.write(session.scratch, shape) for shape in (SMALL, MRI))
    jobs = {}
    for operation, parameters in DEFAULT_WORK.items():
        with session.attempt(operation):
            parts = small.parts(operation)
            result = checks.served(daemon, operation, parts, parameters)
            checks.require("freqnorm", operation, result, checks.expected(operation, parts, parameters))
            jobs[operation] = curl.Job(daemon.url, operation, large.parts(operation), parameters)
    timer = None
    with session.attempt(CHAIN):
        check_chain(daemon, small)
        if session.options.engine == "cuda":
            timer = session.enter_context(Program(session.options.build / "device_time"))
        else:
            session.note(f"Skipped the time of {CHAIN} on the device: it needs a GPU.")

    session.wait_for_turn()
    for operation, job in jobs.items():
        with session.attempt(work := f"{operation}, {MRI}"):
            session.add(beside_floor(work, job, floor, 3))
    if timer:
        session.add(beside_steps(timer))


SECTION = Section(
    "Each operation",
    """The whole job with curl, float32 npy in and the reply discarded, with default parameters (filter has
    lowpass=4), beside the no-work server moving the same bytes. The further columns are Server-Timing's
    stages. The chain and its steps are timed with the data already on the device. Results were checked
    against float64 at 64x64x64.""",
    measure,
)
