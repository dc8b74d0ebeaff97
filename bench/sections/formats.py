"""Decoding and encoding each format beside its usual Python library."""

import importlib.util
from dataclasses import replace

from bench import formats
from bench.rows import AS_FAST, PERCENT, Row
from bench.session import Section, Session


def measure(session: Session) -> None:
    if absent := sorted({case.module for case in formats.CASES if not importlib.util.find_spec(case.module)}):
        session.note(f"Skipped the formats of libraries that are not installed: {', '.join(absent)}.")

    session.wait_for_turn()
    raced = []
    for timing in formats.measure(session.scratch, session.options.build / "formats_time"):
        details = {"library": timing.peer_ms, "further memory": f"{timing.extra_bytes / 1e6:.1f} MB"}
        row = Row(timing.work, timing.ms, details=details)
        if timing.ms <= timing.memcpy_ms:
            session.add(row.versus("a copy in memory", timing.memcpy_ms, PERCENT))
        else:
            raced.append(row.versus(timing.peer, timing.peer_ms, AS_FAST))
            session.add(raced[-1])
    if raced:
        worst = min(raced, key=lambda row: row.figure)
        session.add(
            replace(worst, work=f"formats, worst below memory speed: {worst.work}", details={}, at_least=2)
        )


SECTION = Section(
    "Formats",
    """float32 noise at 256x256x192, from a body in memory to voxels and from a result to the pieces that the
    socket sends. A library works on a file in memory, at its fastest level of compression. What is faster
    than one copy of the volume is compared with that copy. Each side read back what the other wrote.""",
    measure,
)
