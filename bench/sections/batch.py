"""A folder of .nii.gz scans through freqnorm-batch --local, beside the time of gzip alone."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np

from bench import checks
from bench.results import core_count
from bench.rows import AS_FAST, TIMES, Row
from bench.session import Section, Session
from bench.stopwatch import seconds_each
from bench.workload import Shape, scan

# The count and size of the scans for each engine. 200 results take 6.5 GB.
COHORTS = {"cuda": (200, Shape(144, 144, 144)), "cpu": (200, Shape(48, 48, 48))}


def gzip_seconds(session: Session, source: Path, result: Path) -> float:
    """The time that all cores take to unpack one scan and pack one result each."""
    program = session.options.build / "gzip_floor"
    printed = subprocess.run([program, source, result, str(core_count())], capture_output=True, check=True)
    return float(printed.stdout)


def measure(session: Session) -> None:
    import nibabel  # here, so that the other sections run without it

    count, shape = COHORTS[session.options.engine]
    scans, results = session.scratch / "scans", session.scratch / "results"
    scans.mkdir()
    nibabel.Nifti1Image(scan(shape).T, np.eye(4)).to_filename(scans / "0.nii.gz")
    for number in range(1, count):
        os.link(scans / "0.nii.gz", scans / f"{number}.nii.gz")
    np.save(session.scratch / "scan.npy", scan(shape))
    wanted = checks.samples(checks.expected("riesz", {"volume": session.scratch / "scan.npy"}, {}))
    kept = session.scratch / "result.nii.gz"

    def run_batch(*options: str) -> None:
        command = [session.options.build / "freqnorm-batch", "riesz", scans, "-o", results, *options]
        environment = os.environ | {"FREQNORM_ENGINE": session.options.engine}
        subprocess.run(
            [str(word) for word in command], env=environment, stdout=subprocess.DEVNULL, check=True
        )

    def timed_ms(*options: str) -> float:
        seconds = seconds_each(functools.partial(run_batch, *options))
        (results / f"{count - 1}_riesz.nii.gz").replace(kept)
        shutil.rmtree(results)
        result = np.asarray(nibabel.Nifti1Image.from_filename(kept).dataobj).T
        checks.require("freqnorm-batch", "riesz", checks.samples(result.reshape(3, -1)), wanted)
        return 1e3 * seconds

    session.wait_for_turn()
    with session.start_daemon() as daemon:
        served = timed_ms("--server", daemon.url)
    alone = timed_ms("--local", "--include", f"{count - 1}.nii.gz")
    row = Row(
        f"riesz, {count} int16 .nii.gz of {shape}, --local",
        timed_ms("--local"),
        details={"one scan alone": alone},
    )
    floor = 1e3 * gzip_seconds(session, scans / "0.nii.gz", kept) * count / core_count()
    session.add(row.versus("gzip alone", floor, TIMES, at_most=1.3))
    session.add(row.versus("the batch through a server", served, AS_FAST))


SECTION = Section(
    "A batch",
    """Wall time of one freqnorm-batch process, which with --local includes starting the engine. gzip alone is
    ISA-L at the level that freqnorm uses, on all cores, from memory to memory. The last result was read back
    with nibabel and checked against float64.""",
    measure,
)
