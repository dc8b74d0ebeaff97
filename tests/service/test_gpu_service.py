"""The service on a real card: several devices, a card that others use, and memory given back."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from probes import await_metric, eventually, metric, start_job
from support.accuracy import assert_right, check
from support.volumes import noise, scene

pytestmark = pytest.mark.gpu

SECOND_ORDER = "xx,xy,xz,yy,yz,zz"

# Takes all of the card's free memory but argv[1] bytes, through the driver, until its input closes.
HOLD_THE_CARD = """
import ctypes, sys
cuda = ctypes.CDLL("libcuda.so.1")
context, memory, free, total = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_size_t(), ctypes.c_size_t()
assert cuda.cuInit(0) == 0 and cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
assert cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(free.value - int(sys.argv[1]))) == 0
print("held", flush=True)
sys.stdin.read()
"""


@contextmanager
def card_with_only(free_bytes):
    command = [sys.executable, "-c", HOLD_THE_CARD, str(free_bytes)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"held\n"
        yield


def route_of(reply):
    return reply.info["engine"], reply.info.get("order")


def test_jobs_go_to_the_least_loaded_device(start_daemon, volume, body):
    daemon = start_daemon(devices="0,0")

    def loads():
        return [device["running"] for device in daemon.get("/v1/info").json["devices"]]

    with (
        start_job(daemon, "/v1/riesz?fault=slow", body) as a,
        start_job(daemon, "/v1/riesz?fault=slow", body) as b,
    ):
        eventually(lambda: sum(loads()) == 2)
        assert loads() == [1, 1]
        assert_right(a.reply().array, "riesz", volume)
        assert_right(b.reply().array, "riesz", volume)
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda seed: check(daemon, "congruency", scene((24, 30, 36), seed)), range(32))
        assert {reply.info["engine"] for reply in replies} == {"cuda"}


def test_absent_device_stops_the_start(freqnormd):
    done = freqnormd("--listen", "127.0.0.1:0", "--devices", "0,15")
    assert done.returncode != 0 and "15" in done.stderr


def test_idle_device_memory_is_given_back(start_daemon):
    daemon = start_daemon(idle_seconds=3)
    check(daemon, "riesz", noise((96, 128, 128)))
    assert metric(daemon, "freqnorm_device_memory_held_bytes") > 0
    await_metric(daemon, "freqnorm_device_memory_held_bytes", 0)
    assert check(daemon, "riesz", noise((96, 128, 128))).info["engine"] == "cuda"


@pytest.mark.parametrize("fft", ["auto", "cufft"])
def test_device_without_memory_pools_gives_the_same_results_and_keeps_nothing(start_daemon, fft):
    daemon = start_daemon(fft=fft, env={"FREQNORM_TEST_NO_POOLS": "1"})
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda seed: check(daemon, "riesz", noise((20 + seed, 30, 36), seed)), range(16))
        assert {reply.info["engine"] for reply in replies} == {"cuda"}
    assert metric(daemon, "freqnorm_device_memory_held_bytes") == 0  # a pool would keep it for idle_seconds


@pytest.mark.huge  # so that it runs alone: it takes the whole card
def test_jobs_stay_right_while_another_process_holds_the_card(start_daemon):
    daemon = start_daemon(engine="auto", idle_seconds=0)
    volume = noise((192, 256, 256))
    first = check(daemon, "riesz", volume, outputs=SECOND_ORDER)
    expected, routes, free_bytes = first.array, [route_of(first)], 1.5 * first.info["device_bytes"]

    while routes[-1][0] == "cuda":
        await_metric(daemon, "freqnorm_device_memory_held_bytes", 0)
        with card_with_only(int(free_bytes)):
            reply = daemon.post("riesz", volume, outputs=SECOND_ORDER)
            assert abs(reply.array - expected).max() < 1e-4
            routes.append(route_of(reply))
            if reply.info["engine"] == "cpu":
                refused = daemon.post("riesz", volume, outputs=SECOND_ORDER, engine="cuda")
                assert refused.problem(503)["code"] == reply.info["fallback"] == "device_full"
            daemon.get("/readyz").ok()
        free_bytes *= 0.8
    assert routes[0] == ("cuda", "fast") and ("cuda", "lean") in routes
    await_metric(daemon, "freqnorm_cpu_fallbacks_total", 1)
    assert route_of(daemon.post("riesz", volume, outputs=SECOND_ORDER)) == ("cuda", "fast")
