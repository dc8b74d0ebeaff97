"""From a NIfTI file to a NIfTI file, beside the script that a batch would run."""

import functools
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench import checks, curl
from bench.rows import AS_FAST, Row
from bench.session import Section, Session
from bench.stopwatch import seconds_each
from bench.workload import MRI, scan

SCRIPT = "nibabel and CuPy script"
# For each format, how much faster freqnorm is to be and how often the script runs.
FORMATS = {"nii.gz": (30, 1), "nii": (10, 2)}


def run_script(source: Path, target: Path) -> None:
    subprocess.run([sys.executable, "-m", "bench.peers.script", source, target], check=True)


def measure(session: Session) -> None:
    import nibabel  # here, so that the other sections run without it

    def write(extension: str) -> Path:
        path = session.scratch / f"scan.{extension}"
        nibabel.Nifti1Image(scan(MRI).T, np.eye(4)).to_filename(path)
        return path

    def timed_ms(who: str, run: Callable[[], object], target: Path, runs: int) -> float:
        times = []
        for _ in range(runs):
            target.unlink(missing_ok=True)
            times.append(1e3 * seconds_each(run))
        result = np.asarray(nibabel.Nifti1Image.from_filename(target).dataobj).T
        checks.require(who, "riesz", checks.samples(result.reshape(3, -1)), wanted)
        return statistics.median(times)

    np.save(session.scratch / "scan.npy", scan(MRI))
    wanted = checks.samples(checks.expected("riesz", {"volume": session.scratch / "scan.npy"}, {}))
    daemon, jobs = session.enter_context(session.start_daemon()), {}
    for extension in FORMATS:
        parts, target = {"volume": write(extension)}, session.scratch / f"result.{extension}"
        jobs[extension] = curl.Job(daemon.url, "riesz", parts, {}, target)
        jobs[extension].send()
    has_script = session.options.engine == "cuda" and "cupy" in session.options.peers
    if has_script:
        with session.attempt(SCRIPT):
            run_script(jobs["nii"].parts["volume"], jobs["nii"].output)  # fills its caches of kernels
    else:
        session.note("Skipped the script: it needs a GPU and the peer cupy.")

    session.wait_for_turn()
    for extension, (target_ratio, script_runs) in FORMATS.items():
        job = jobs[extension]
        stages = job.send().stages
        ours = timed_ms("freqnorm", job.send, job.output, 5)
        row = Row(f"riesz, {MRI}, int16 .{extension} to a file", ours, details=stages)
        if has_script:
            with session.attempt(SCRIPT):
                script = functools.partial(run_script, job.parts["volume"], job.output)
                theirs = timed_ms(SCRIPT, script, job.output, script_runs)
                row = row.versus(SCRIPT, theirs, AS_FAST, at_least=target_ratio)
        session.add(row)


SECTION = Section(
    "From file to file",
    """Wall time of one curl process, and of one Python process whose caches of kernels are warm. The files
    are in memory where /dev/shm has room. Each result was read back with nibabel and checked against
    float64.""",
    measure,
)
