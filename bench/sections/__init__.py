"""The parts of the benchmark, in the order in which they are timed."""

from bench.sections import (
    batch,
    cpu,
    device,
    formats,
    operations,
    paths,
    planning,
    python,
    scaling,
    script,
    survey,
    wire,
)

SECTIONS = {
    "wire": wire.SECTION,
    "paths": paths.SECTION,
    "script": script.SECTION,
    "batch": batch.SECTION,
    "device": device.SECTION,
    "python": python.SECTION,
    "planning": planning.SECTION,
    "cpu": cpu.SECTION,
    "scaling": scaling.SECTION,
    "operations": operations.SECTION,
    "formats": formats.SECTION,
    "survey": survey.SECTION,
}
