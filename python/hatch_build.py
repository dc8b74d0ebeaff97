"""Has make build the package for the wheel. Its options, such as CUDA=0, come from the environment."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = os.environ.get("BUILD", "build")
        jobs = len(os.sched_getaffinity(0))
        command = [
            "make",
            "--no-print-directory",
            f"-j{jobs}",
            "python",
            f"BUILD={build}",
            f"PYTHON={sys.executable}",
        ]
        subprocess.run(command, cwd=self.root, check=True)
        for built in "freqnorm/_native.abi3.so", "freqnorm/__init__.pyi":
            build_data["force_include"][str(Path(self.root, build, "site", built))] = built
        build_data |= {"pure_python": False, "tag": f"cp311-abi3-linux_{platform.machine()}"}
