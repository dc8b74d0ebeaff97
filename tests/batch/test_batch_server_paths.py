"""freqnorm-batch --server-paths, against a daemon that has roots."""

import pytest

from batch_support import Batch

STEM = "a b&c=100%+\u8111"


@pytest.fixture
def server(tmp_path, start_daemon):
    (tmp_path / "root").mkdir()
    return start_daemon(listen=f"unix:{tmp_path}/socket", roots=tmp_path / "root")


@pytest.fixture
def batch(tmp_path, server):
    return Batch(tmp_path, f"unix:{tmp_path}/socket")


@pytest.mark.parametrize(
    ("option", "inputs", "output"),
    [
        ("--server-paths", "root/in", "root/out"),
        ("--server-paths=in", "root/in", "out"),
        ("--server-paths=out", "in", "root/out"),
    ],
)
def test_the_server_reads_and_writes_what_it_is_told_to(batch, server, daemon, option, inputs, output):
    volume, model = batch.volume(f"{inputs}/{STEM}.npy"), batch.volume(f"{inputs}/.model", 1)
    batch.write(f"{inputs}/damaged.npy", b"no volume")
    command = ("match", "strength=0.5", f"reference=@{inputs}/.model", inputs, "-o", output)
    assert batch(*command, option).counts == (1, 0, 1)
    expected = daemon.post("match", volume, reference=model, strength=0.5).body
    assert batch.files(output) == {f"{STEM}_match.npy": expected}
    assert '"strength":0.5' in (batch.folder / output / ".freqnorm-batch/journal").read_text()
    assert batch(*command).counts == (0, 1, 1)


def test_a_result_with_an_odd_ending_is_downloaded(batch, daemon):
    volume = batch.volume("root/scan.v2")
    assert batch("riesz", "root/scan.v2", "-o", "root/out", "--server-paths").status == 0
    assert batch.files("root/out") == {"scan_riesz.v2": daemon.post("riesz", volume).body}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in -o root/out", "roots"),
        ("root/in -o out", "roots"),
        ("root/in -o root/out sigmaa=2", "sigmaa"),
        ("root/in -o root/out dx=wide", "wide"),
    ],
)
def test_a_fault_of_the_whole_batch_is_said_once(batch, arguments, words):
    for name in ("in/a", "in/b", "root/in/a", "root/in/b"):
        batch.volume(f"{name}.npy")
    outcome = batch("riesz", *arguments.split(), "--server-paths")
    [line] = outcome.err.splitlines()
    assert (outcome.status, line.startswith("stopping: "), words in line) == (1, True, True)
