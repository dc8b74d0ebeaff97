"""What is under test and where things are."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("FREQNORMD", ROOT / "build/freqnormd")).resolve()
SITE = BINARY.parent / "site"  # holds the Python package
ENGINE = os.environ.get("FREQNORM_TEST_ENGINE", "cpu")
# Public test files are too large for the repository. They lie beside the checkout, or inside it.
SHARED = ROOT / "shared" if (ROOT / "shared").is_dir() else ROOT.parent / "shared"


def shared_path(name):
    """The path of a public test file or folder. Skips the test, or the module, where it is absent."""
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"no shared/{name} beside the checkout", allow_module_level=True)
    return path


def cuda_tool(name):
    """A program of the CUDA toolkit or of NVIDIA's Python packages. Skips the test without it."""
    folders = [*os.get_exec_path(), "/usr/local/cuda/bin", f"{sysconfig.get_path('platlib')}/nvidia/cu13/bin"]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"no {name}")
