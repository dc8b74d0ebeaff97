"""The budget of memory, the queue, and refusals."""

import bisect
import gzip
import json
import re
import subprocess
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
import requests

from probes import (
    FIXED_BYTES,
    MIB,
    RawRequest,
    await_metric,
    curl,
    eventually,
    memory_status,
    metric,
    start_job,
)
from support.accuracy import assert_right
from support.client import npy_bytes
from support.volumes import noise


def hold_the_queue(daemon):
    """An upload that announces a third of 64 MiB and sends nothing. Until it ends, another like it waits."""
    request = RawRequest(daemon, "/v1/riesz", 20 * MIB)
    await_metric(daemon, "freqnorm_memory_used_bytes", 20 * MIB)
    return request


@pytest.fixture
def start_small(start_daemon):
    return lambda **settings: start_daemon(memory_bytes="64M", stall_seconds=600, **settings)


def test_body_over_the_limit_is_refused_to_every_client(start_daemon, tmp_path):
    daemon = start_daemon(max_body_bytes=1_000_000)
    url, large = f"{daemon.url}/v1/riesz", bytes(40_000_000)
    (tmp_path / "large").write_bytes(large)

    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, large)
    with requests.Session() as session:
        session.trust_env = False
        problems = [json.load(refusal.value), session.post(url, large).json()]
        chunked = [session.post(url, iter([large])).json()]
    problems += [
        json.loads(curl("-T", tmp_path / "large", *extra, url).stdout) for extra in ([], ["-H", "Expect:"])
    ]
    chunked.append(json.loads(curl("-T", "-", url, input=large).stdout))

    assert all(
        problem["status"] == 413 and " 1000000 " in problem["detail"] for problem in problems + chunked
    )
    assert all(" 40000000 " in problem["detail"] for problem in problems)


def test_endless_chunked_body_is_refused_while_it_flows(start_daemon):
    daemon = start_daemon(max_body_bytes="1M")
    with RawRequest(daemon, "/v1/riesz", headers=["Transfer-Encoding: chunked"]) as request:
        request.send_chunk(bytes(MIB + 1)).reply().problem(413, str(MIB))


def test_job_that_can_never_fit_is_told_both_sizes(start_small, volume):
    daemon = start_small()
    detail = daemon.get("/v1/grid", nx=200, ny=200, nz=200).problem(413)["detail"]
    needed, allowed = map(int, re.findall(r"\d+", detail)[:2])
    assert needed >= 4 * 4 * 200**3 and allowed == daemon.get("/v1/info").json["limits"]["job_memory_bytes"]
    daemon.post("riesz", gzip.compress(npy_bytes(np.zeros((400, 400, 400), "u1")), 1)).problem(413)
    assert_right(daemon.post("riesz", volume).array, "riesz", volume)


@pytest.mark.parametrize("chunked", [False, True])
def test_burst_of_jobs_that_each_need_much_of_the_budget_all_succeed(start_daemon, chunked):
    daemon = start_daemon(memory_bytes="24M", stall_seconds=600)
    volumes = [noise((length, 64, 64)) for length in (10, 40, 90, 100)]

    def run(index):
        body = npy_bytes(volumes[index % 4])
        return daemon.request("POST", "/v1/riesz", iter([body]) if chunked and index % 3 else body).ok()

    with ThreadPoolExecutor(48) as pool:
        replies = list(pool.map(run, range(48)))
    for index, volume in enumerate(volumes):
        assert_right(replies[index].array, "riesz", volume)
        assert len({reply.body for reply in replies[index::4]}) == 1
    await_metric(daemon, "freqnorm_memory_used_bytes", 0)
    assert metric(daemon, "freqnorm_memory_held_bytes") <= 24 * MIB


def test_burst_of_the_largest_jobs_that_fit_all_succeed(start_daemon):
    """Their bodies are small, so many are let in before any is known to need nearly everything."""
    daemon = start_daemon(memory_bytes="16M", stall_seconds=600)

    def run(slices):
        return daemon.post("riesz", np.ones((slices, 64, 64), "u1")).status

    largest = bisect.bisect(range(1, 1000), 200, key=run)
    assert largest > 100 and run(largest + 1) == 413
    with ThreadPoolExecutor(24) as pool:
        assert list(pool.map(run, 48 * [largest])) == 48 * [200]


@pytest.mark.unsanitized
def test_64_curls_of_50_mb_stay_within_1_gib(start_daemon, tmp_path):
    daemon = start_daemon(memory_bytes="1G", stall_seconds=600)
    volume = noise((192, 256, 256))
    np.save(tmp_path / "in.npy", volume)
    first = daemon.post("riesz", volume)
    assert_right(first.array, "riesz", volume)
    (tmp_path / "right.npy").write_bytes(first.body)

    client = f"curl -qfsS --noproxy '*' -T in.npy {daemon.url}/v1/riesz | cmp - right.npy"
    clients = [subprocess.Popen(client, shell=True, cwd=tmp_path) for _ in range(64)]
    assert [each.wait() for each in clients] == 64 * [0]
    peak = memory_status(daemon, "VmHWM")
    print(f"peak resident memory: {peak / MIB:.0f} MiB")
    assert peak <= 1024 * MIB + FIXED_BYTES


def test_waiting_jobs_are_served_in_order_of_arrival(start_small, body):
    daemon = start_small()
    with ExitStack() as stack:
        holder = stack.enter_context(hold_the_queue(daemon))
        stack.enter_context(RawRequest(daemon, "/v1/riesz", 3 * MIB))
        await_metric(daemon, "freqnorm_memory_used_bytes", 23 * MIB)
        stack.enter_context(RawRequest(daemon, "/v1/riesz", 3 * MIB))
        await_metric(daemon, "freqnorm_jobs_queued", 1)
        stack.enter_context(RawRequest(daemon, "/v1/riesz", 2 * MIB))
        await_metric(daemon, "freqnorm_jobs_queued", 2)
        eventually(lambda: len(daemon.get("/v1/jobs").json["queued"]) == 2)  # pinning counts as queueing

        daemon.post("riesz", body).ok()  # a small one passes

        holder.close()
        await_metric(daemon, "freqnorm_memory_used_bytes", 6 * MIB)
        assert metric(daemon, "freqnorm_jobs_queued") == 1


def test_wait_for_memory_is_not_held_against_the_upload(start_daemon, body):
    daemon = start_daemon(memory_bytes="64M", stall_seconds=2, max_running=1)
    large = npy_bytes(noise((128, 128, 128)).astype("f8"))
    with ExitStack() as stack, ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            stack.enter_context(start_job(daemon, "/v1/riesz?fault=slow", body))
        await_metric(daemon, "freqnorm_jobs_open", 3)
        sized = pool.submit(daemon.request, "POST", "/v1/spectrum", large)
        chunked = pool.submit(daemon.request, "POST", "/v1/spectrum", iter([large]))
        assert sized.result().json["power"] == pytest.approx(chunked.result().json["power"])


def test_two_long_uploads_do_not_stop_small_jobs(start_small, body):
    daemon = start_small()
    with hold_the_queue(daemon) as first, RawRequest(daemon, "/v1/riesz", 20 * MIB) as second:
        await_metric(daemon, "freqnorm_jobs_queued", 1)
        daemon.post("riesz", body).ok()
        first.close()
        second.send(bytes(20 * MIB)).reply().problem(415)


def test_full_queue_gets_503_and_health_checks_do_not(start_small, body):
    daemon = start_small(max_jobs=2)
    with hold_the_queue(daemon), RawRequest(daemon, "/v1/riesz", 20 * MIB):
        await_metric(daemon, "freqnorm_jobs_queued", 1)
        reply = daemon.post("riesz", body)
        assert reply.problem(503, "queue")["code"] == "busy" and int(reply.headers["Retry-After"]) > 0
        assert daemon.get("/healthz").status == daemon.get("/readyz").status == 200
    await_metric(daemon, "freqnorm_jobs_open", 0)
    daemon.post("riesz", body).ok()


def test_long_wait_gets_503(start_small):
    daemon = start_small(max_wait_seconds=0.2)
    with hold_the_queue(daemon):
        daemon.post("riesz", bytes(20 * MIB)).problem(503, "waited")


def test_client_that_leaves_the_queue_gives_up_its_place(start_small):
    daemon = start_small()
    with hold_the_queue(daemon):
        with RawRequest(daemon, "/v1/riesz", 20 * MIB):
            await_metric(daemon, "freqnorm_jobs_queued", 1)
        daemon.wait_for_log("code=abandoned")
        await_metric(daemon, "freqnorm_jobs_open", 1)


def test_buffers_are_reused_across_sizes(start_daemon):
    daemon = start_daemon()

    def held_after(slices):
        daemon.post("riesz", np.zeros((slices, 64, 64), "f4")).ok()
        await_metric(daemon, "freqnorm_jobs_open", 0)
        return metric(daemon, "freqnorm_memory_held_bytes")

    first = held_after(200)
    assert [held_after(slices) for slices in range(199, 100, -7)][-1] <= 1.5 * first


def test_idle_memory_is_given_back(start_daemon, volume):
    daemon = start_daemon(idle_seconds=0.2)
    for _ in range(2):
        assert_right(daemon.post("riesz", volume).array, "riesz", volume)
        await_metric(daemon, "freqnorm_memory_held_bytes", 0)
        await_metric(daemon, "freqnorm_device_memory_held_bytes", 0)
