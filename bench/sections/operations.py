"""Every operation with its defaults, as a whole job."""

from bench import checks, curl
from bench.rows import TIMES, Row
from bench.session import Section, Session
from bench.workload import DEFAULT_WORK, MRI, SMALL, Inputs


def beside_floor(work: str, job: curl.Job, no_work_server: str, rounds: int) -> Row:
    """Runs the job once untimed, then in turns with the server that only moves its bytes."""
    floor = job.without_work(no_work_server, job.send().received_bytes)
    ours, wire = curl.race([job, floor], rounds)
    return Row(work, ours.ms, details=ours.stages).versus("no-work server", wire.ms, TIMES)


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

    session.wait_for_turn()
    for operation, job in jobs.items():
        with session.attempt(work := f"{operation}, {MRI}"):
            session.add(beside_floor(work, job, floor, 3))


SECTION = Section(
    "Each operation",
    """The whole job with curl, float32 npy in and the reply discarded, with default parameters (filter has
    lowpass=4), beside the no-work server moving the same bytes. The further columns are Server-Timing's
    stages. Results were checked against float64 at 64x64x64.""",
    measure,
)
