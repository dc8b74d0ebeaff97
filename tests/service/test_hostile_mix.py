"""Memory stays within the budget under jobs that are costly in ways that their size hides.

With -s it prints the peak, and how long small jobs took meanwhile. FREQNORM_TEST_MIX_ROUNDS makes it longer.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from probes import FIXED_BYTES, MIB, RawRequest, memory_status, start_job
from support.volumes import noise

pytestmark = pytest.mark.unsanitized

BUDGET = 256 * MIB
ROUNDS = int(os.environ.get("FREQNORM_TEST_MIX_ROUNDS", "1"))
# Primes have large tables, and lengths with many divisors are slow to plan.
LENGTHS = [1048573, 524287, 720720, 997920, 262139, 831600]


def clients_of(daemon):
    frames = np.random.default_rng(0).integers(0, 255, (15000, 1, 40, 40), "u1")

    def post(*arguments, **parameters):
        return lambda: daemon.post(*arguments, **parameters).ok().status

    def download_slowly_before_a_large_job():
        large = "/v1/grid?nx=256&ny=256&nz=130"
        with RawRequest(daemon, large, method="GET") as slow:
            assert slow.response().status == 200
            queued = RawRequest(daemon, large, method="GET")
            time.sleep(3)
        with queued:
            return queued.reply().status

    def leave():
        with start_job(daemon, "/v1/congruency?nx=2&ny=2&nz=2&boundary=mirror&pad=70", bytes(32)):
            time.sleep(1)
        return 200

    return [
        download_slowly_before_a_large_job,
        *[post("spectrum", frames, frames="first", format=form) for form in 4 * ["json", "csv"]],
        *[post("riesz", np.ones((1, 1, length), "u1"), outputs="x") for length in LENGTHS],
        *4 * [post("spectrum", np.ones((1, 1, 1 << 19), "u1"))],
        *4 * [post("congruency", noise((2, 2, 2)), boundary="mirror", pad=60)],
        *4 * [post("riesz", noise((48, 48, 48)), format="png")],
        *4 * [leave],
    ]


def test_hostile_mix_stays_within_the_budget(start_daemon):
    daemon = start_daemon(memory_bytes=BUDGET, threads=2, stall_seconds=600)
    clients, waits = clients_of(daemon), []
    with ThreadPoolExecutor(len(clients)) as pool:
        jobs = [pool.submit(client) for client in ROUNDS * clients]
        while not all(job.done() for job in jobs):
            small = noise((32, 32, 20 + len(waits) % 40))  # in many sizes, so that it needs the planner
            start = time.monotonic()
            daemon.post("riesz", small).ok()
            waits.append(time.monotonic() - start)
            time.sleep(0.05)
    assert {job.result() for job in jobs} == {200}
    peak = memory_status(daemon, "VmHWM")
    print(f"\npeak resident memory: {peak / MIB:.0f} MiB on a budget of {BUDGET // MIB}")
    print(f"{len(waits)} small jobs: median {np.median(waits):.3f} s, longest {max(waits):.3f} s")
    assert peak <= BUDGET + FIXED_BYTES


@pytest.mark.parametrize(("operation", "length"), [("spectrum", 1 << 19), ("riesz", 524287)])
def test_job_whose_table_or_plan_exceeds_the_budget_is_refused(start_daemon, operation, length):
    daemon = start_daemon(memory_bytes="40M", engine="cpu")
    daemon.post("riesz", np.ones((1, 1, 1 << 19), "u1")).ok()
    daemon.post(operation, np.ones((1, 1, length), "u1")).problem(413, "memory_bytes")
