"""Jobs as users send them, timed by curl itself from connecting to the last byte."""

import os
import re
import statistics
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from bench.workload import Parameters
from support.client import query


def stage_times(server_timing: str) -> dict[str, float]:
    return {stage: float(ms) for stage, ms in re.findall(r"(\w+);dur=([\d.]+)", server_timing)}


@dataclass(frozen=True)
class Timing:
    ms: float
    received_bytes: int
    stages: dict[str, float]


def median(timings: Iterable[Timing]) -> Timing:
    runs = list(timings)
    stages = {stage: statistics.median(run.stages[stage] for run in runs) for stage in runs[0].stages}
    return Timing(statistics.median(run.ms for run in runs), runs[0].received_bytes, stages)


@dataclass(frozen=True)
class Job:
    server: str
    operation: str
    parts: dict[str, Path]
    parameters: Parameters
    output: Path = Path(os.devnull)
    token: str = ""

    def send(self) -> Timing:
        if not self.parts:
            upload = ["-X", "POST"]
        elif len(self.parts) == 1:
            upload = ["-T", str(self.parts["volume"])]
        else:
            upload = [word for name, path in self.parts.items() for word in ("-F", f"{name}=@{path}")]
        url = f"{self.server}/v1/{self.operation}{query(self.parameters)}"
        figures = "%{time_total} %{size_download} %header{server-timing}"
        command = [
            "curl",
            "-q",
            "-fsS",
            "--noproxy",
            "*",
            *(["--oauth2-bearer", self.token] if self.token else []),
            *upload,
            url,
            "-o",
            str(self.output),
            "-w",
            figures,
        ]
        if self.output.is_file():
            self.output.unlink()  # or curl would be timed while it frees the last result
        answer = subprocess.run(command, capture_output=True, text=True, check=False)
        if answer.returncode:
            raise ConnectionError(f"{url}: {answer.stderr.strip()}")
        seconds, size, server_timing = answer.stdout.split(" ", 2)
        return Timing(1e3 * float(seconds), int(size), stage_times(server_timing))

    def without_work(self, no_work_server: str, reply_bytes: int) -> "Job":
        """The same bytes, up and down, to the server that only moves them."""
        return replace(self, server=no_work_server, parameters={"bytes": reply_bytes})


def race(jobs: list[Job], rounds: int) -> list[Timing]:
    """The median of each job. They take turns, so that a drift in the machine's speed meets all alike."""
    timings = [[job.send() for job in jobs] for _ in range(rounds)]
    return [median(column) for column in zip(*timings, strict=True)]
