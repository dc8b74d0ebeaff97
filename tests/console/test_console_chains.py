"""Chains and zip files in the console."""

import io
import zipfile

import numpy as np
import pytest

from support.accuracy import assert_near
from support.client import npy_bytes
from support.volumes import scene

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.unsanitized

VOLUME = scene((10, 12, 14))


def test_steps_keep_their_parameters_as_others_come_and_go(console):
    def path():
        return console.text("#command").split("/v1/")[1].split()[0].rstrip("'")

    console.choose("filter", lowpass=4, dz=2)
    console.add_step("riesz", boundary="zero", pad=3)
    console.add_step("filter")
    assert path() == "filter,riesz,filter?filter.lowpass=4&riesz.boundary=zero&riesz.pad=3&dz=2"
    assert console.page.get_by_label("lowpass", exact=True).count() == 1
    console.page.get_by_label("Remove step 1").click()
    assert path() == "riesz,filter?riesz.boundary=zero&riesz.pad=3&filter.lowpass=4&dz=2"
    console.choose("spectrum")
    assert console.page.is_disabled("#add-step")
    console.page.get_by_label("Remove step 2").click()
    assert path() == "riesz?boundary=zero&pad=3&dz=2"
    assert not console.page.get_by_label("Remove step 1").is_visible()


def test_a_chain_is_shown_and_saved_as_its_steps_would_be(console, tmp_path):
    (tmp_path / "volume.npy").write_bytes(npy_bytes(VOLUME))
    console.drop(VOLUME)
    console.choose("filter", lowpass=4)
    console.add_step("monogenic", wavelength=5, outputs="even")
    console.run()
    smooth = console.daemon.post("filter", VOLUME, lowpass=4).array
    expected = console.daemon.post("monogenic", smooth, wavelength=5, outputs="even").array
    assert console.value("result") == pytest.approx(expected[console.cursor], rel=1e-2)
    name, content = console.download()
    assert name == "volume-filter-monogenic.npy"
    assert_near(np.load(io.BytesIO(content)), expected)
    assert console.run_command(tmp_path) == {name: content}


def test_a_steps_channels_are_the_frames_of_the_next(console):
    console.drop(VOLUME)
    console.choose("riesz")
    console.add_step("filter", bfactor=0)
    console.run()
    first = console.text("#result-view .value")
    console.page.fill("#frame", "2")
    expect(console.page.locator("#result-view .value")).not_to_have_text(first)
    expected = console.daemon.post("riesz", VOLUME, outputs="z").array[console.cursor]
    assert console.value("result") == pytest.approx(expected, rel=1e-2)
    assert console.value("input") == pytest.approx(VOLUME[console.cursor], rel=1e-2)


def test_a_zip_is_saved_by_the_button_and_the_command(console, tmp_path):
    (tmp_path / "volume.npy").write_bytes(npy_bytes(VOLUME))
    console.drop(VOLUME)
    console.choose("riesz")
    console.page.select_option("#format", "zip")
    name, content = console.download()
    assert name == "volume-riesz.zip"
    assert zipfile.ZipFile(io.BytesIO(content)).namelist() == ["x.npy", "y.npy", "z.npy", "info.json"]
    assert console.run_command(tmp_path) == {name: content}
