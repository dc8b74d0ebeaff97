"""freqnormd run, warm, --help and --version."""

import json
import os
import re
import resource
import signal
import subprocess

import numpy as np
import pytest

from support.accuracy import assert_right
from support.environment import ENGINE
from support.jobs import OPERATIONS
from support.volumes import noise


@pytest.fixture
def run(freqnormd, tmp_path, volume):
    np.save(tmp_path / "in.npy", volume)
    return lambda *arguments, **options: freqnormd("run", "--engine", ENGINE, *arguments, **options)


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_run_writes_the_result_and_prints_its_summary(run, tmp_path, volume):
    done = run("riesz", "in.npy", "out.npy", "dz=2", "outputs=x,z")
    assert done.returncode == 0, done.stderr
    assert_right(np.load(tmp_path / "out.npy"), "riesz", volume, dz=2, outputs="x,z")
    info = json.loads(done.stdout)
    assert (info["nx"], info["dz"], info["channels"], info["engine"]) == (14, 2, ["x", "z"], ENGINE)
    assert files_in(tmp_path) == ["in.npy", "out.npy"]


def test_run_gives_the_file_that_the_server_gives(run, daemon, tmp_path, volume):
    assert run("riesz", "in.npy", "out.NII.GZ").returncode == 0
    assert (tmp_path / "out.NII.GZ").read_bytes() == daemon.post("riesz", volume, format="nii.gz").ok().body


def test_run_takes_other_parts_and_no_input(run, tmp_path, volume):
    other = volume + noise(volume.shape, 1)
    np.save(tmp_path / "other=half.npy", other)
    assert run("fsc", "in.npy", "fsc.json", "reference=other=half.npy").returncode == 0
    assert_right(json.loads((tmp_path / "fsc.json").read_text()), "fsc", volume, reference=other)
    assert run("grid", "-", "grid.npy", "nx=14", "ny=12", "nz=9").returncode == 0
    assert_right(np.load(tmp_path / "grid.npy"), "grid", volume)
    assert run("sample", "-", "head.npy", "nx=8", "ny=7", "nz=6").returncode == 0
    assert np.load(tmp_path / "head.npy").shape == (6, 7, 8)


def test_run_reads_a_pipe(run, tmp_path):
    large = noise((70, 80, 90))
    np.save(tmp_path / "large.npy", large)
    with subprocess.Popen(["cat", tmp_path / "large.npy"], stdout=subprocess.PIPE) as source:
        assert run("riesz", "-", "out.npy", stdin=source.stdout).returncode == 0
    assert_right(np.load(tmp_path / "out.npy"), "riesz", large)


@pytest.mark.parametrize("name", ["in.npy", "./in.npy", "soft.npy", "hard.npy"])
def test_run_never_overwrites_an_input(run, tmp_path, body, name):
    (tmp_path / "soft.npy").symlink_to("in.npy")
    (tmp_path / "hard.npy").hardlink_to(tmp_path / "in.npy")
    (tmp_path / "copy.npy").write_bytes(body)
    for arguments in (["riesz", "in.npy", name], ["match", "copy.npy", name, "reference=in.npy"]):
        done = run(*arguments)
        assert done.returncode != 0 and "itself" in done.stderr
    assert (tmp_path / "in.npy").read_bytes() == body


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["reisz", "in.npy", "out.npy"], "congruency"),
        (["riesz", "absent.npy", "out.npy"], "absent.npy"),
        (["riesz", "in.npy", "out.npy", "nx=2", "ny=2", "nz=2"], "raw voxels"),
        (["riesz", "in.npy", "out.npy", "sigam=2"], "sigam"),
        (["riesz", "in.npy", "out.npy", "2"], "name=value"),
        (["riesz", "in.npy", "out.npy", "format=mrc"], "format=mrc"),
        (["riesz", "in.npy", "out.xyz"], "nii.gz"),
        (["riesz", "in.npy", "absent/out.npy"], "cannot write"),
        (["riesz", "in.npy"], "usage"),
    ],
)
def test_failed_run_names_the_cause_and_changes_nothing(run, tmp_path, arguments, word):
    (tmp_path / "out.npy").write_text("an older result")
    done = run(*arguments)
    assert done.returncode != 0 and word in done.stderr and not done.stdout
    assert (tmp_path / "out.npy").read_text() == "an older result"
    assert files_in(tmp_path) == ["in.npy", "out.npy"]


@pytest.mark.parametrize("on_signal", [signal.SIG_IGN, signal.SIG_DFL])
def test_write_that_stops_half_way_leaves_the_old_result(freqnormd, tmp_path, on_signal):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, on_signal)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    (tmp_path / "out.npy").write_text("an older result")
    arguments = ["run", "--engine", "cpu", "grid", "-", "out.npy", "nx=20", "ny=20", "nz=20"]
    assert freqnormd(*arguments, preexec_fn=limit_file_size).returncode != 0
    assert (tmp_path / "out.npy").read_text() == "an older result"
    assert files_in(tmp_path) == ["out.npy"]


def test_replaced_result_keeps_its_link_and_permissions(run, tmp_path, volume):
    (tmp_path / "private.npy").touch(0o600)
    (tmp_path / "out.npy").symlink_to("private.npy")
    assert run("riesz", "in.npy", "out.npy").returncode == 0
    assert_right(np.load(tmp_path / "private.npy"), "riesz", volume)
    assert (tmp_path / "out.npy").is_symlink() and (tmp_path / "private.npy").stat().st_mode & 0o777 == 0o600


def test_run_writes_into_a_named_pipe(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cat", tmp_path / "pipe"], stdout=subprocess.PIPE) as reader:
        done = run("spectrum", "in.npy", "pipe", "format=csv")
        assert done.returncode == 0 or reader.kill()
        assert b"frequency" in reader.stdout.read()
    assert (tmp_path / "pipe").is_fifo()


def test_warm_goes_through_each_shape(freqnormd):
    done = freqnormd("warm", "--engine", ENGINE, "8x6x4-6", "5x5x1")
    assert re.findall(r"^(\d+x\d+x\d+) ", done.stdout, re.M) == ["8x6x4", "8x6x5", "8x6x6", "5x5x1"]
    for shape in ("8x8", "8x8x0", "8x8x9-3", "8x8x8x8", "-8x8x8"):
        assert "not a shape" in freqnormd("warm", shape).stderr


def test_help_and_version(freqnormd, daemon):
    assert freqnormd("--version").stdout == f"freqnormd {daemon.get('/v1/info').json['version']}\n"
    overview = freqnormd("--help").stdout
    assert all(f"\n  {operation} " in overview for operation in OPERATIONS)
    assert "\n  scales " in freqnormd("run", "congruency", "--help").stdout
