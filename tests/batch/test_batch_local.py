"""freqnorm-batch --local: the same results with no server."""

import gzip
import json
import os
import resource
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from batch_support import Batch, finish
from support import reference
from support.client import TIMEOUT_SECONDS


@pytest.fixture
def batch(tmp_path):
    return Batch(tmp_path, f"unix:{tmp_path}/no-server")


def test_files_of_many_sizes_are_right_and_a_damaged_one_harms_no_other(batch):
    volumes = [batch.volume(f"in/{n}.npy", n, (5 + n, 6, 24 - n)) for n in range(16)]
    batch.write("in/damaged.npy", (batch.folder / "in/0.npy").read_bytes()[:500])
    batch.write("in/empty.npy", b"")
    os.mkfifo(batch.folder / "in/pipe.npy")
    outcome = batch("riesz", "in", "-o", "out", "--local", "-j", "8")
    assert (outcome.status, outcome.counts, len(batch.files())) == (1, (16, 0, 3), 16)
    for n, volume in enumerate(volumes):
        np.testing.assert_allclose(
            np.load(batch.folder / f"out/{n}_riesz.npy"), reference.riesz(volume), atol=1e-5
        )


def test_a_lane_that_uses_its_memory_again_gives_right_results(batch):
    """Large enough to be pinned on a GPU. More sizes follow than a lane keeps blocks for."""
    shapes = [(80, 84, 90)] * 3 + [(2, 3, int(4 * 1.3**n)) for n in range(30)]
    volumes = [batch.volume(f"in/{n:02}.npy", n, shape) for n, shape in enumerate(shapes)]
    assert batch("riesz", "in", "-o", "out", "--local", "-j", "1").counts == (len(shapes), 0, 0)
    for n, volume in enumerate(volumes):
        result = np.load(batch.folder / f"out/{n:02}_riesz.npy")
        np.testing.assert_allclose(result, reference.riesz(volume), atol=2e-5)


def test_a_server_and_a_local_run_share_results(batch, daemon):
    scan = daemon.get("/v1/sample", nx=20, ny=18, nz=16, format="nii.gz").body
    batch.write("in/scan.nii.gz", scan)
    model = batch.volume("model.npy", 1, (16, 18, 20))
    command = ("filter,match", "lowpass=3", "spacing=1", "reference=@model.npy", "in", "-o", "out")
    assert batch(*command, "--local").counts == (1, 0, 0)
    served = daemon.post("filter,match", scan, reference=model, lowpass=3, spacing=1).ok().body
    assert gzip.decompress(batch.files()["scan_filter_match.nii.gz"]) == gzip.decompress(served)
    os.utime(batch.folder / "out/scan_filter_match.nii.gz", (1e9, 1e9))
    os.utime(batch.folder / "in/scan.nii.gz", (1e9, 1e9))
    assert batch(*command, "--server", daemon.url).counts == (0, 1, 0)


def test_mrcs_is_a_stack(batch):
    batch.volume("particles.mrcs")
    batch("spectrum", "particles.mrcs", "-o", "out", "--local")
    assert len(json.loads(batch.files()["particles_spectrum.json"])["frames"]) == 5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("riesz sigmaa=2", "sigmaa"),
        ("reisz", "riesz"),
        ("match", "reference=@"),
        ("riesz mask=@in/0.npy", "mask"),
    ],
)
def test_a_fault_of_the_whole_batch_is_said_once(batch, arguments, words):
    for seed in range(3):
        batch.volume(f"in/{seed}.npy")
    outcome = batch(*arguments.split(), "in", "-o", "out", "--local")
    [line] = outcome.err.splitlines()
    assert (outcome.status, line.startswith("stopping: "), words in line) == (1, True, True)


@pytest.mark.parametrize("local", [True, False])
def test_a_result_that_cannot_be_written_stops_the_batch(batch, daemon, local):
    batch.volume("a.npy")
    options = ["--local"] if local else ["--server", daemon.url]
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))}
    outcome = batch("riesz", "a.npy", "-o", "out", *options, **limit)
    assert (outcome.status, batch.files()) == (1, {})
    assert outcome.err.startswith("stopping: cannot write")


def test_jobs_take_turns_in_little_memory_and_one_that_cannot_fit_fails(batch):
    for seed in range(12):
        batch.volume(f"in/{seed}.npy", seed, (32, 32, 32))
    batch.volume("in/large.npy", shape=(64, 64, 48))
    outcome = batch("riesz", "in", "-o", "out", "--local", "-j", "8", env={"FREQNORM_MEMORY_BYTES": "1M"})
    assert outcome.counts == (12, 0, 1)
    assert "large.npy: this job needs" in outcome.err


def test_an_interruption_ends_jobs_that_are_under_way(batch):
    for seed in range(4):
        batch.volume(f"in/{seed}.npy")
    process = batch.start("riesz", "fault=held", "in", "-o", "out", "--local", "-j", "2")
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while len(list(Path(f"/proc/{process.pid}/task").iterdir())) < 2:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.005)
    process.send_signal(signal.SIGINT)
    outcome = finish(process)
    assert (outcome.status, outcome.err) == (1, "stopping: interrupted\n")
    assert ("4 not done" in outcome.out, batch.files()) == (True, {})
