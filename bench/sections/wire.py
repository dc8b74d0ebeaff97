"""The whole Riesz job beside the server that does no work and the Python service."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bench import checks, curl
from bench.programs import Program, server_url
from bench.rows import AS_FAST, MORE, PERCENT, TIMES, Row
from bench.session import Section, Session
from bench.workload import MRI, SMALL, Inputs
from support.client import Client

CLIENTS = 8
WARM_SECONDS, LOAD_SECONDS = 1.5, 2
ONE_CLIENT = f"riesz, {MRI}, one client"
OURS, FLOOR = "freqnorm", "no-work server"
SERVICE, SERVICE_POOL = "Python service", f"Python service of {CLIENTS} processes"


def start_service(session: Session, processes: int) -> str:
    port = session.enter_context(Program.python("bench.peers.service", "0")).read()
    others = [
        session.enter_context(Program.python("bench.peers.service", str(port))) for _ in range(processes - 1)
    ]
    for other in others:
        other.read()
    return server_url(port)


def jobs_per_second(job: curl.Job) -> float:
    """Every client sends job after job. The first seconds, in which pools and threads grow, do not count."""

    def client(_: int) -> float:
        while time.perf_counter() < start + WARM_SECONDS:
            job.send()
        warm, done = time.perf_counter(), 0
        while time.perf_counter() < warm + LOAD_SECONDS:
            job.send()
            done += 1
        rate = done / (time.perf_counter() - warm)
        job.send()  # keeps the load up for the clients that are still counting
        return rate

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, range(CLIENTS)))


def race(jobs: dict[str, curl.Job], rounds: int) -> dict[str, curl.Timing]:
    alone = {name: job for name, job in jobs.items() if name != SERVICE_POOL}
    curl.race(list(alone.values()), 1)
    return dict(zip(alone, curl.race(list(alone.values()), rounds), strict=True))


def one_client(session: Session, jobs: dict[str, curl.Job]) -> None:
    times = race(jobs, 11)
    row = Row(ONE_CLIENT, times[OURS].ms, details=times[OURS].stages)
    session.add(row.versus(FLOOR, times[FLOOR].ms, TIMES, at_most=1.15))
    if SERVICE in times:
        session.add(row.versus(SERVICE, times[SERVICE].ms, AS_FAST, at_least=2.5))


def small_volume(session: Session, jobs: dict[str, curl.Job]) -> None:
    times = race(jobs, 41)
    row = Row(f"riesz, {SMALL}, one client", times[OURS].ms, details=times[OURS].stages)
    session.add(row.versus(FLOOR, times[FLOOR].ms, MORE, at_most=0.5))
    if SERVICE in times:
        session.add(row.versus(SERVICE, times[SERVICE].ms, AS_FAST))


def many_clients(session: Session, jobs: dict[str, curl.Job]) -> None:
    row = Row(f"riesz, {MRI}, {CLIENTS} clients", jobs_per_second(jobs[OURS]), "jobs/s")
    session.add(row.versus(FLOOR, jobs_per_second(jobs[FLOOR]), PERCENT, at_least=75))
    if SERVICE_POOL in jobs:
        session.add(row.versus(SERVICE_POOL, jobs_per_second(jobs[SERVICE_POOL]), TIMES, at_least=3))


def measure(session: Session) -> None:
    parts = {shape: Inputs.write(session.scratch, shape).parts("riesz") for shape in (MRI, SMALL)}
    wanted = {shape: checks.expected("riesz", parts[shape], {}) for shape in parts}

    def checked(name: str, url: str) -> str:
        for shape in parts:
            checks.require(
                name, "riesz", checks.served(Client(url), "riesz", parts[shape], {}), wanted[shape]
            )
        return url

    servers = {OURS: checked(OURS, session.enter_context(session.start_daemon()).url)}
    if session.options.engine == "cuda" and "cupy" in session.options.peers:
        for name, processes in ((SERVICE, 1), (SERVICE_POOL, CLIENTS)):
            with session.attempt(name):
                servers[name] = checked(name, start_service(session, processes))
    else:
        session.note("Skipped the Python service: it needs a GPU and the peer cupy.")

    floor, jobs = session.start_no_work_server(), {}
    for shape in parts:
        job = curl.Job(servers[OURS], "riesz", parts[shape], {})
        jobs[shape] = {name: replace(job, server=url) for name, url in servers.items()}
        jobs[shape][FLOOR] = job.without_work(floor, job.send().received_bytes)

    session.wait_for_turn()
    one_client(session, jobs[MRI])
    small_volume(session, jobs[SMALL])
    many_clients(session, jobs[MRI])


SECTION = Section(
    "The whole job",
    """curl on loopback sends float32 npy and discards the reply; times are curl's own, as medians, with the
    servers taking turns. The no-work server moves the same bytes on the same HTTP library. The Python service
    is aiohttp, uvloop and CuPy with a hand-written kernel. Both results were checked against float64.""",
    measure,
)
