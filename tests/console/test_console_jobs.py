"""Running jobs in the console: the form, errors, downloads, the curl command and the token."""

import gzip
import io
import re

import numpy as np
import pytest

from support.client import npy_bytes
from support.volumes import noise, scene

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.unsanitized

VOLUME = scene((10, 12, 14))
AWKWARD_NAMES = [
    "<img src=x onerror=alert(1)><b>.npy",
    'it\'s "quoted"; $(touch a) `touch b`, too.npy',
    "two\nlines.npy",
    "-[1-2]{a,b}#1\\ é.npy",
]


def test_every_operation_runs_from_its_form(console):
    console.drop(VOLUME)
    for operation in console.daemon.get("/v1/info").json["operations"]:
        console.choose(operation, **({"lowpass": 4} if operation == "filter" else {}))
        if operation in ("match", "fsc"):
            console.attach("reference", VOLUME + noise(VOLUME.shape, 1), "other.npy")
        console.run()
        assert console.error is None, operation
        is_table = operation in ("spectrum", "fsc")
        assert console.page.is_visible("#plot") == is_table
        assert console.page.is_visible("#result-view") != is_table


def test_grid_needs_no_file(console):
    console.choose("grid", nx=8, ny=6, nz=4)
    console.run()
    console.page.get_by_label("x slice").fill("7")
    assert console.value("result") == 3
    assert console.download()[0] == "grid.npy"


def test_the_sample_is_shown_and_its_command_fetches_it(console, tmp_path):
    small = console.daemon.get("/v1/sample", nx=24, ny=20, nz=16, format="nii")
    headers = {"Freqnorm-Info": small.headers["Freqnorm-Info"]}
    console.page.route(
        "**/v1/sample?format=nii", lambda route: route.fulfill(body=small.body, headers=headers)
    )
    console.page.click("#sample")
    expect(console.page.locator("#volume-facts")).to_have_text(
        "24 \xd7 20 \xd7 16 voxels of 1 \xd7 1 \xd7 1 mm"
    )
    console.choose("spectrum")
    assert console.run_command(tmp_path).keys() == {"sample.nii", "sample-spectrum.json"}


def test_the_download_and_the_command_give_the_forms_job(console, tmp_path):
    file = gzip.compress(npy_bytes(VOLUME))
    (tmp_path / "t1.npy.gz").write_bytes(file)
    console.drop(file, "t1.npy.gz")
    console.choose("monogenic", wavelength=5, boundary="mirror", dz=2)
    console.page.get_by_label("even").check()
    console.page.get_by_label("phase").uncheck()
    outputs = console.page.input_value("#outputs-field")
    wanted = console.daemon.post("monogenic", VOLUME, wavelength=5, boundary="mirror", dz=2, outputs=outputs)
    name, content = console.download()
    assert sorted(outputs.split(",")) == ["amplitude", "even"]
    assert name == "t1-monogenic.npy.gz"
    assert np.array_equal(np.load(io.BytesIO(gzip.decompress(content))), wanted.array)
    assert console.run_command(tmp_path) == {name: content}


@pytest.mark.parametrize("name", AWKWARD_NAMES)
@pytest.mark.parametrize("operation", ["riesz", "match"])
def test_a_file_name_stays_text(console, tmp_path, operation, name):
    (tmp_path / name).write_bytes(npy_bytes(VOLUME))
    (tmp_path / "other.npy").write_bytes(npy_bytes(2 * VOLUME))
    console.drop(VOLUME, name)
    console.choose(operation)
    if operation == "match":
        console.attach("reference", 2 * VOLUME, "other.npy")
    assert console.text("#volume-name") == name
    assert console.page.locator("#volume-name *, #command *").count() == 0
    result_name = name.removesuffix(".npy") + f"-{operation}.npy"
    assert console.run_command(tmp_path) == {result_name: console.download()[1]}


def test_an_error_is_shown_in_the_daemons_words_as_text(console):
    typed = "<img src=x onerror=alert(1)>\"'&amp;"
    console.drop(VOLUME)
    console.choose("congruency", scales=typed)
    console.run()
    assert (
        console.error == console.daemon.post("congruency", VOLUME, scales=typed).problem(400, typed)["detail"]
    )
    assert console.page.locator("#error-detail *").count() == 0
    console.choose("congruency", scales=3)
    console.run()
    assert console.error is None


def test_a_proxys_error_and_a_detail_with_newlines_stay_text(console):
    problem = {"title": "<h1>Title", "detail": "one\n<script>alert(1)</script>"}
    console.drop(VOLUME)
    console.page.route(
        "**/v1/congruency*",
        lambda route: route.fulfill(status=422, json=problem, content_type="application/problem+json"),
    )
    console.run()
    assert (console.text("#error-title"), console.error) == tuple(problem.values())
    console.page.route("**/v1/congruency*", lambda route: route.fulfill(status=502, body="<h1>Bad gateway"))
    console.run()
    assert console.text("#error-title") == "Error 502"


def test_a_missing_or_bad_file_is_named_as_the_cause(console):
    console.run()
    assert "Drop a file" in console.error
    console.drop(VOLUME)
    console.choose("fsc")
    console.run()
    assert "reference" in console.error
    assert "-F reference=@reference.nii.gz" in console.text("#command")
    console.drop(npy_bytes(VOLUME)[:-100])
    assert console.error == console.daemon.post("riesz", npy_bytes(VOLUME)[:-100]).problem(422)["detail"]


def test_a_raw_file_is_shown_once_its_size_is_given(console):
    console.drop(VOLUME.tobytes(), "volume.raw")
    assert console.error
    console.choose("riesz", nx=14, ny=12, nz=10)
    console.run()
    assert console.error is None
    assert console.value("input") == pytest.approx(VOLUME[5, 6, 7], abs=1e-3)


def test_an_upload_shows_its_progress_and_can_be_cancelled(console):
    limits = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 20_000}
    network = console.page.context.new_cdp_session(console.page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", limits)
    file = {"name": "slow.npy", "mimeType": "", "buffer": npy_bytes(noise((128, 128, 128)))}
    console.page.set_input_files("#volume", file)
    expect(console.page.locator("#activity")).to_contain_text("of 8.39 MB")
    expect(console.page.locator("#progress")).to_have_attribute("value", re.compile(r"^0\.\d+$"))
    console.page.click("#cancel")
    expect(console.page.locator("#activity")).to_have_text("Cancelled.")


def test_the_engine_and_recent_jobs_are_shown_until_the_daemon_stops(open_console, start_daemon):
    daemon = start_daemon()
    console = open_console(daemon)
    done = daemon.post("riesz", VOLUME).info["job"]
    daemon.post("whiten", b"no volume").problem(415)
    expect(console.page.locator("#engine")).to_contain_text(daemon.get("/v1/info").json["summary"])
    expect(console.page.locator("#jobs tr", has_text=done)).to_contain_text("riesz")
    expect(console.page.locator("#jobs tr.failed")).to_contain_text("415 unknown format")
    daemon.stop()
    expect(console.page.locator("#engine")).to_contain_text("does not answer")
    console.drop(VOLUME)
    assert "connection failed" in console.error


def test_a_token_is_asked_for_and_kept_out_of_the_command(open_console, start_daemon, tmp_path):
    (tmp_path / "token").write_text("open-sesame\n")
    (tmp_path / "volume.npy").write_bytes(npy_bytes(VOLUME))
    console = open_console(start_daemon(token_file=tmp_path / "token"))
    expect(console.page.locator("#token")).to_be_focused()
    console.drop(VOLUME)
    for token, words in [("wrong", "wrong"), ("s\u20acsame", "ASCII"), (" open-sesame ", None)]:
        console.page.fill("#token", token)
        console.page.keyboard.press("Enter")
        console.settle()
        assert words in console.error if words else console.error is None
    assert console.page.is_visible("#input-view")
    assert "open-sesame" not in console.text("#command")
    assert console.run_command(tmp_path, TOKEN="open-sesame").keys() == {"volume-congruency.npy"}
    console.page.reload()
    expect(console.page.locator("#engine.ready")).to_be_visible()
