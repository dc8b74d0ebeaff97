"""The API's description is valid, and the daemon does what it says."""

import subprocess
import sys

import pytest

from support.environment import BINARY, ROOT
from support.volumes import scene


@pytest.fixture(scope="module")
def document(daemon):
    return daemon.get("/openapi.json").json


def jobs_in(document):
    return {
        item["post"]["operationId"]: item["post"] for item in document["paths"].values() if "post" in item
    }


def run_job(daemon, name, job, **parameters):
    volume = scene((6, 7, 8))
    form = job["requestBody"]["content"]["multipart/form-data"]["schema"]
    parts = {part: volume for part in form["required"] if part != "volume"}
    return daemon.post(name, volume, **parts, **({"lowpass": 4} if name == "filter" else {}) | parameters)


def test_the_document_is_valid_openapi_3_1(document):
    validator = pytest.importorskip("openapi_spec_validator")
    validator.validate(document, cls=validator.OpenAPIV31SpecValidator)


def test_it_has_the_daemons_version_and_operations(daemon, document):
    info = daemon.get("/v1/info").json
    assert document["info"]["version"] == info["version"]
    assert list(jobs_in(document)) == info["operations"]


def test_its_defaults_are_those_of_a_job(daemon, document):
    for name, job in jobs_in(document).items():
        info = run_job(daemon, name, job).ok().info
        defaults = {p["name"]: p["schema"]["default"] for p in job["parameters"] if "default" in p["schema"]}
        assert defaults.items() <= info["parameters"].items()
        assert [c["name"] for c in job["x-result"]["channels"] if c["default"]] == info["channels"]


def test_numbers_beyond_its_ranges_are_refused(daemon, document):
    for name, job in jobs_in(document).items():
        for parameter in job["parameters"]:
            if (most := parameter["schema"].get("maximum")) is not None:
                run_job(daemon, name, job, **{parameter["name"]: 2 * most}).problem(400, parameter["name"])


def test_every_format_comes_as_described(daemon, document):
    jsonschema = pytest.importorskip("jsonschema")
    for name, job in jobs_in(document).items():
        content = job["responses"]["200"]["content"]
        (formats,) = (p["schema"]["enum"] for p in job["parameters"] if p["name"] == "format")
        for choice in formats:
            reply = run_job(daemon, name, job, format=choice).ok()
            if schema := content[reply.headers.get_content_type()].get("schema"):
                jsonschema.validate(reply.json, schema | {"components": document["components"]})


# Random bytes are no volume, so the daemon rightly refuses much that fits the schema.
@pytest.mark.unsanitized
def test_schemathesis_finds_no_fault(start_daemon, tmp_path):
    pytest.importorskip("schemathesis")
    daemon = start_daemon(memory_bytes="64M")
    options = ["--seed=1", "--max-examples=20", "--generation-database=none", "--suppress-health-check=all"]
    checks = ["--checks=all", "--exclude-checks=positive_data_acceptance", "--phases=coverage,fuzzing"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{daemon.url}/openapi.json"]
    done = subprocess.run(
        [*command, *options, *checks, "--request-timeout=300"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
    assert daemon.get("/v1/jobs").json["recent"]


def test_the_reference_page_is_current():
    written = subprocess.run([BINARY, "--reference"], capture_output=True, text=True, check=True).stdout
    assert written == (ROOT / "docs/reference.md").read_text(), "run `make reference`"
