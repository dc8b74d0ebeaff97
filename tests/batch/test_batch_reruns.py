"""What a second run of freqnorm-batch does again, and how a batch outlives its server."""

import contextlib
import os
import shutil
import socket
import socketserver
import threading

import numpy as np
import pytest

from batch_support import Batch, finish, read_until
from support import reference


@pytest.fixture
def batch(tmp_path, daemon):
    return Batch(tmp_path, daemon.url)


class Relay(socketserver.ThreadingTCPServer):
    """One port for a daemon and its successor. Kills the first once it has sent so many bytes."""

    daemon_threads = True

    def __init__(self, daemon, fatal_bytes):
        super().__init__(("127.0.0.1", 0), None)
        self.daemon = daemon
        self.victim = daemon
        self.fatal_bytes = fatal_bytes
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request, _):
        if daemon := self.daemon:
            with (
                contextlib.suppress(OSError),
                socket.create_connection((daemon.host, daemon.port)) as upstream,
            ):
                threading.Thread(target=self.upload, args=(request, upstream), daemon=True).start()
                while (data := upstream.recv(4096)) and self.survives(daemon, len(data)):
                    request.sendall(data)

    def upload(self, request, upstream):
        with contextlib.suppress(OSError):
            while data := request.recv(65536):
                upstream.sendall(data)
            upstream.shutdown(socket.SHUT_RDWR)

    def survives(self, daemon, size):
        with self.lock:
            self.fatal_bytes -= size
            if self.fatal_bytes < 0 and self.daemon is self.victim:
                self.daemon = None
                self.victim.kill()
            return self.daemon is daemon


def test_200_files_one_damaged_with_the_daemon_killed_half_way(tmp_path, start_daemon):
    shape = (12, 14, 16)
    with Relay(start_daemon(), fatal_bytes=100 * 3 * 4 * np.prod(shape)) as relay:
        batch = Batch(tmp_path, f"http://127.0.0.1:{relay.server_address[1]}")
        volumes = [batch.volume(f"in/{seed:03}.npy", seed, shape) for seed in range(200)]
        damaged = tmp_path / "in/137.npy"
        whole = damaged.read_bytes()
        damaged.write_bytes(whole[:5000])

        process = batch.start("riesz", "in", "-o", "out", bufsize=0)
        read_until(process.stderr, "waiting")
        assert 0 < len(batch.files()) <= 100
        relay.daemon = start_daemon()
        outcome = finish(process)

        assert (outcome.status, outcome.counts) == (1, (199, 0, 1))
        assert [failure.split(": ")[1] for failure in outcome.failures] == [str(damaged)]
        results = sorted((tmp_path / "out").glob("*.npy"))
        assert [path.name for path in results] == [f"{n:03}_riesz.npy" for n in range(200) if n != 137]
        for path in results:
            np.testing.assert_allclose(np.load(path), reference.riesz(volumes[int(path.name[:3])]), atol=1e-5)

        inodes = [path.stat().st_ino for path in results]
        assert batch("riesz", "in", "-o", "out").counts == (0, 199, 1)
        damaged.write_bytes(whole)
        outcome = batch("riesz", "in", "-o", "out")
        assert (outcome.status, outcome.counts) == (0, (1, 199, 0))
        assert [path.stat().st_ino for path in results] == inodes
        relay.shutdown()


def test_a_batch_waits_for_a_server_that_starts_later(tmp_path, start_daemon):
    batch = Batch(tmp_path, f"unix:{tmp_path}/socket")
    batch.volume("a.npy")
    process = batch.start("riesz", "a.npy", "-o", "out", "--retries", "0", bufsize=0)
    read_until(process.stderr, "waiting")
    start_daemon(listen=batch.url)
    assert finish(process).counts == (1, 0, 0)


def test_a_server_that_stays_away_stops_the_batch(tmp_path):
    batch = Batch(tmp_path, f"unix:{tmp_path}/socket")
    for seed in range(9):
        batch.volume(f"in/{seed}.npy")
    outcome = batch("riesz", "in", "-o", "out", "--wait", "0")
    assert outcome.status == 1
    assert outcome.err.count("no server is ready") == 1
    assert "9 not done" in outcome.out


def test_other_parameters_leave_the_earlier_results_unless_told(batch, daemon):
    volume = batch.volume("a.npy")
    first, second, third = (daemon.post("riesz", volume, dx=dx, dy=3).body for dx in (2, 10, 5))
    assert batch("riesz", "dx=2", "dy=3", "a.npy", "-o", "out").counts == (1, 0, 0)
    assert batch("riesz", "dy=3", "dx=1e+1", "a.npy", "-o", "out").counts == (1, 0, 0)
    assert batch.files() == {"a_riesz.npy": first, "a_riesz-2.npy": second}
    assert batch("riesz", "dy=3", "dx=2", "a.npy", "-o", "out").counts == (0, 1, 0)
    assert batch("riesz", "dx=5", "dy=3", "a.npy", "-o", "out", "--replace").counts == (1, 0, 0)
    assert batch.files() == {"a_riesz.npy": third, "a_riesz-2.npy": second}


@pytest.mark.parametrize("options", [[], ["--replace", "outputs=x"]])
def test_an_edited_result_is_never_replaced(batch, daemon, options):
    batch.volume("a.npy")
    batch("riesz", "a.npy", "-o", "out")
    result = batch.folder / "out/a_riesz.npy"
    before, edited = result.stat(), result.read_bytes()[:-4] + b"mine"
    result.write_bytes(edited)
    os.utime(result, ns=(before.st_atime_ns, before.st_mtime_ns))
    batch.volume("a.npy", seed=1)
    outcome = batch("riesz", "a.npy", "-o", "out", *options)
    assert (outcome.status, outcome.counts) == (0, (1, 0, 0))
    assert "a_riesz.npy was edited" in outcome.err
    assert (result.read_bytes(), set(batch.files())) == (edited, {"a_riesz.npy", "a_riesz-2.npy"})
    assert batch("riesz", "a.npy", "-o", "out", *options).counts == (0, 1, 0)


@pytest.mark.parametrize("by_renaming", [True, False])
def test_swapped_inputs_of_one_size_and_time_are_done_again(batch, daemon, by_renaming):
    def give_one_time():
        for path in (a, b):
            os.utime(path, (1e9, 1e9))

    a, b, spare = (batch.folder / name for name in ("in/a.npy", "in/b.npy", "spare"))
    first, second = batch.volume("in/a.npy", 1), batch.volume("in/b.npy", 2)
    give_one_time()
    batch("riesz", "in", "-o", "out")
    for source, target in ((a, spare), (b, a), (spare, b)):
        (os.rename if by_renaming else shutil.copyfile)(source, target)
    give_one_time()
    assert batch("riesz", "in", "-o", "out").counts == (2, 0, 0)
    assert batch.files() == {
        "a_riesz.npy": daemon.post("riesz", second).body,
        "b_riesz.npy": daemon.post("riesz", first).body,
    }


def test_a_replaced_result_keeps_its_permissions(batch):
    for seed in (0, 1):
        batch.volume("a.npy", seed)
        assert batch("riesz", "a.npy", "-o", "out").counts == (1, 0, 0)
        if seed == 0:
            (batch.folder / "out/a_riesz.npy").chmod(0o600)
    assert (batch.folder / "out/a_riesz.npy").stat().st_mode & 0o777 == 0o600


def test_touched_inputs_and_copied_results_are_up_to_date(batch):
    batch.volume("a.npy")
    batch("riesz", "a.npy", "-o", "out")
    os.utime(batch.folder / "a.npy", (1e9, 1e9))
    shutil.copytree(batch.folder / "out", batch.folder / "copy", copy_function=shutil.copyfile)
    assert batch("riesz", "a.npy", "-o", "copy").counts == (0, 1, 0)


def test_operations_share_an_output_folder(batch):
    batch.volume("a.npy")
    for expected in ((1, 0, 0), (0, 1, 0)):
        for operation in ("riesz", "whiten"):
            assert batch(operation, "a.npy", "-o", "out").counts == expected


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda batch: batch.volume("in/a.npy", 7, (4, 4, 4)), id="input"),
        pytest.param(lambda batch: (batch.folder / "out/a_riesz.npy").unlink(), id="result removed"),
    ],
)
def test_only_a_changed_file_is_done_again(batch, daemon, change):
    batch.volume("in/a.npy")
    batch.volume("in/b.npy")
    batch("riesz", "in", "-o", "out")
    change(batch)
    assert batch("riesz", "in", "-o", "out").counts == (1, 1, 0)
    assert batch.files()["a_riesz.npy"] == daemon.post("riesz", batch.files("in")["a.npy"]).body


def test_another_reference_is_done_again(batch):
    batch.volume("a.npy")
    for seed, expected in ((1, (1, 0, 0)), (1, (0, 1, 0)), (2, (1, 0, 0))):
        batch.volume("reference.npy", seed)
        assert batch("match", "reference=@reference.npy", "a.npy", "-o", "out").counts == expected


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["riesz", "sigmaa=2"], "sigmaa"),
        (["reisz"], "riesz"),
        (["match"], "reference"),
        (["riesz", "mask=@in/0.npy"], "mask"),
    ],
)
def test_a_fault_of_the_whole_batch_is_said_once(batch, arguments, words):
    for seed in range(20):
        batch.volume(f"in/{seed}.npy")
    outcome = batch(*arguments, "in", "-o", "out")
    assert outcome.status == 1
    [line] = outcome.err.splitlines()
    assert line.startswith("stopping: ")
    assert words in line


def test_the_token_comes_from_a_file_or_a_variable(tmp_path, start_daemon):
    token = "0123456789abcdef0123456789abcdef"
    token_file = tmp_path / "token"
    token_file.write_text(token + "\r\n")
    token_file.chmod(0o600)
    batch = Batch(tmp_path, start_daemon(token_file=token_file).url)
    batch.volume("a.npy")
    refused = batch("riesz", "a.npy", "-o", "out")
    assert refused.status == 1
    assert "token" in refused.err
    assert batch("riesz", "a.npy", "-o", "out", "--token-file", "token").counts == (1, 0, 0)
    assert batch("whiten", "a.npy", "-o", "out", env={"FREQNORM_TOKEN": token}).counts == (1, 0, 0)
