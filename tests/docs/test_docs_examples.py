"""Runs the manual's examples, page by page and in order, against a daemon of the test's own.

Blocks fenced as `sh`, `python` or `julia` are run. Commands that install or administer are fenced as `bash`.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import textwrap

import pytest

from manual import PAGES, examples, page_name
from support.client import TIMEOUT_SECONDS
from support.environment import BINARY, ENGINE, SITE

pytestmark = pytest.mark.unsanitized

INTERPRETERS = {
    "sh": ["bash", "-euo", "pipefail", "-c"],
    "python": [sys.executable, "-c"],
    "julia": ["julia", "--startup-file=no", "-e"],
}
ADMINISTRATION = re.compile(r"^\s*(sudo|make|apt|apt-get|dpkg|systemctl|pip|git)\b", re.MULTILINE)
# The files that the examples may take for granted, with the format of each.
INPUTS = {
    "nii.gz": ["t1", "ct", "mask", "other_scanner", "scans/s01", "scans/s02"],
    "mrc": ["half1", "half2", "mask"],
    "tiff": ["cells"],
}


def pages_with(*languages):
    return [page for page in PAGES if any(language in languages for language, _ in examples(page))]


@pytest.fixture
def folder(tmp_path, daemon):
    (tmp_path / "scans").mkdir()
    for extension, stems in INPUTS.items():
        sample = daemon.get("/v1/sample", nx=48, ny=40, nz=32, format=extension).ok().body
        for stem in stems:
            (tmp_path / f"{stem}.{extension}").write_bytes(sample)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/freqnormd").symlink_to(BINARY)
    (tmp_path / "build/freqnorm-batch").symlink_to(BINARY.with_name("freqnorm-batch"))
    return tmp_path


@pytest.fixture
def run_examples(folder, daemon):
    def run(page, *languages):
        for language, block in examples(page):
            if language not in languages:
                continue
            assert not ADMINISTRATION.search(block), f"fence this block as bash:\n{block}"
            # By address, since a minimal system has no /etc/hosts to look localhost up in.
            code = textwrap.dedent(block).replace("localhost:8340", "127.0.0.1:8340")
            code = re.sub(r"\b8340\b", str(daemon.port), code)
            process = subprocess.run(
                [*INTERPRETERS[language], code],
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
            assert process.returncode == 0, f"{code}\n{process.stderr.decode(errors='replace')}"

    # An example that names another host ends at this proxy, which accepts nothing.
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        variables = os.environ | {
            "PATH": f"{folder}/build:{os.environ['PATH']}",
            "PYTHONPATH": str(SITE),
            "FREQNORM_URL": daemon.url,
            "FREQNORM_LISTEN": "127.0.0.1:0",
            "FREQNORM_ENGINE": ENGINE,
            "http_proxy": proxy,
            "https_proxy": proxy,
            "no_proxy": "localhost,127.0.0.1",
        }
        yield run


@pytest.mark.parametrize("page", pages_with("sh", "python"), ids=page_name)
def test_shell_and_python_examples_work(page, run_examples, folder):
    run_examples(page, "sh", "python")
    refusals = [
        path.name for path in folder.iterdir() if path.is_file() and b'"detail"' in path.read_bytes()[:200]
    ]
    assert not refusals, "an error was saved as a result: give curl -f"


@pytest.mark.skipif(not shutil.which("julia"), reason="julia is not installed")
@pytest.mark.parametrize("page", pages_with("julia"), ids=page_name)
def test_julia_examples_work(page, run_examples):
    run_examples(page, "julia")
