"""What a run found, kept as JSON so that reports can be made again and runs can be joined."""

import json
import os
import platform
import shutil
import subprocess
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.rows import Row


@dataclass
class Outcome:
    """Of one section."""

    machine: str
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


Results = dict[str, Outcome]


def save(results: Results, path: Path) -> None:
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps({name: asdict(outcome) for name, outcome in results.items()}, indent=1))
    draft.replace(path)


def load(path: Path) -> Results:
    return {
        name: Outcome(**outcome | {"rows": [Row(**row) for row in outcome["rows"]]})
        for name, outcome in json.loads(path.read_text()).items()
    }


def core_count() -> int:
    return len(os.sched_getaffinity(0))


def gpu_name() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.strip() if answer.returncode == 0 else None


def describe_machine(gpu: str | None) -> str:
    return f"{gpu or 'no GPU'}, {core_count()} {platform.machine()} cores"
