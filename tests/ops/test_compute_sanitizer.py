"""NVIDIA's compute-sanitizer finds nothing in a batch of jobs that reaches every kernel."""

import psutil
import pytest

from support.accuracy import check
from support.environment import BINARY, cuda_tool
from support.jobs import OPERATIONS, required, thorough
from support.volumes import SKEWED_STEPS, scene

pytestmark = pytest.mark.gpu


def run_batch(daemon):
    for operation in OPERATIONS:
        volume = scene((9, 10, 12))
        check(daemon, operation, volume, **thorough(operation, volume))
        volume = scene((16, 19, 7)).astype(">i2")
        check(daemon, operation, volume, **required(operation, volume))
    volume = scene((5, 6, 11))
    check(daemon, "congruency", volume, mask=volume > 1, boundary="mirror", pad=2, steps=SKEWED_STEPS)
    check(daemon, "riesz", scene((2, 3, 1031)), boundary="smooth")
    check(daemon, "riesz", scene((1, 256, 34)))
    check(daemon, "monogenic", scene((83, 62, 37)), boundary="periodic")
    check(daemon, "whiten", scene((64, 64, 64)))
    check(daemon, "spectrum", scene((40, 128, 128)))
    check(daemon, "congruency", scene((3, 240, 240)))
    daemon.post("riesz", volume, dtype="float16", boundary="zero", pad=1).ok()


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_the_sanitizer_finds_nothing(start_daemon, tool):
    wrapper = [cuda_tool("compute-sanitizer"), "--tool", tool, "--error-exitcode", "9"]
    daemon = start_daemon(wrapper=wrapper, hang_seconds=600)
    descendants = psutil.Process(daemon.process.pid).children(recursive=True)
    (program,) = (process for process in descendants if process.exe() == str(BINARY))
    try:
        run_batch(daemon)
    finally:
        program.terminate()
        assert daemon.wait() == 0, daemon.log[-8000:]
    assert "SUMMARY: 0 " in daemon.log
