"""format=zip: each file is what a request for it alone gives."""

import gzip
import io
import json
import shutil
import subprocess
import zipfile

import numpy as np
import pytest

from format_files import convert, mrc_file, nifti_file, voxels
from support.client import npy_bytes
from support.environment import BINARY, ENGINE

VOLUME = voxels((5, 7, 9))  # an odd count, so that no channel but the first is aligned


def files_of(body):
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        assert {entry.compress_type for entry in archive.infolist()} == {zipfile.ZIP_STORED}
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(
    "form", ["nii", "nii.gz", "mrc", "nrrd", "gz.nrrd", "tiff", "tiff.gz", "mgz", "zlib.mha", "npy"]
)
@pytest.mark.parametrize("frames", [1, 2])
def test_each_channel_is_a_file_in_the_inputs_format(daemon, form, frames):
    series = nifti_file(np.stack([VOLUME, VOLUME**2][:frames]), np.diag([0.5, 2, 3, 1]))
    file, axis = convert(daemon, series, format=form).ok().body, "first" if form == "npy" else None
    reply = daemon.post("riesz", file, outputs="z,x", format="zip", frames=axis).ok()
    assert (reply.headers.get_content_type(), reply.headers.get_filename()) == (
        "application/zip",
        "riesz.zip",
    )
    files, ending = files_of(reply.body), form.removeprefix("gz.").removeprefix("zlib.")
    assert list(files) == [f"z.{ending}", f"x.{ending}", "info.json"]
    for channel in "zx":
        assert (
            files[f"{channel}.{ending}"] == daemon.post("riesz", file, outputs=channel, frames=axis).ok().body
        )
    assert json.loads(files["info.json"]) | {"job": reply.info["job"]} == reply.info


def test_names_follow_the_input(daemon):
    def names(reply):
        return list(files_of(reply.ok().body))

    assert names(convert(daemon, mrc_file(VOLUME), frames="slices", format="zip"))[0].endswith(".mrcs")
    assert names(daemon.post("riesz", VOLUME.tobytes(), nx=9, ny=7, nz=5, format="ZIP"))[0] == "x.raw"
    assert names(daemon.get("/v1/grid", nx=9, ny=7, nz=5, format="zip"))[0] == "magnitude.npy"


def test_a_chain_has_the_files_of_its_last_step(daemon):
    files = files_of(daemon.post("riesz,monogenic", VOLUME, format="zip").ok().body)
    assert files["phase.npy"] == daemon.post("riesz,monogenic", VOLUME, outputs="phase").ok().body
    assert "spectrum.png" in files_of(daemon.post("riesz,spectrum", VOLUME, format="zip").ok().body)


def test_many_channels_of_halves(daemon):
    parameters = {"outputs": "x,y,z,xx,xy,xz,yy,yz,zz,xyz", "dtype": "float16"}
    whole = daemon.post("riesz", VOLUME, **parameters)
    with np.load(io.BytesIO(daemon.post("riesz", VOLUME, format="zip", **parameters).ok().body)) as files:
        np.testing.assert_array_equal([files[name] for name in whole.info["channels"]], whole.array)


@pytest.mark.parametrize("operation", ["spectrum", "fsc"])
@pytest.mark.parametrize("frames", [1, 3])
def test_table_comes_as_json_csv_and_plot(daemon, operation, frames):
    series = voxels((frames, 8, 8, 8))
    parameters = {"frames": "first", "reference": series + series[:, ::-1] if operation == "fsc" else None}
    files = files_of(daemon.post(operation, series, format="zip", **parameters).ok().body)
    assert json.loads(files.pop("info.json"))["operation"] == operation
    assert files == {
        f"{operation}.{form}": daemon.post(operation, series, format=form, **parameters).ok().body
        for form in ["json", "csv", "png"]
    }


def test_complex_channels(daemon):
    files = files_of(daemon.post("normalize", mrc_file(VOLUME), format="zip").ok().body)
    last = json.loads(files["info.json"])["channels"][-1]
    assert files[f"{last}.mrc"] == daemon.post("normalize", mrc_file(VOLUME), outputs=last).ok().body


def test_type_that_the_inputs_format_lacks_is_refused(daemon):
    daemon.post("riesz", nifti_file(VOLUME), dtype="float16", format="zip").problem(400, "float16")


def test_voxels_are_not_copied_but_packed_ones_count(start_daemon):
    daemon = start_daemon(memory_bytes="40M", threads=2)
    volume = npy_bytes(np.zeros((100, 120, 140), "u1"))  # its four channels take 27 MB
    files = files_of(daemon.post("grid", volume, format="zip").ok().body)
    assert files["ratio_z.npy"] == daemon.post("grid", volume, outputs="ratio_z").ok().body
    daemon.post("grid", gzip.compress(volume), format="zip").problem(413, "memory_bytes")


@pytest.mark.skipif(not shutil.which("unzip"), reason="unzip is not installed")
def test_run_and_batch_write_what_unzip_opens(daemon, tmp_path):
    (tmp_path / "map.mrc").write_bytes(mrc_file(VOLUME))
    expected = daemon.post("riesz", mrc_file(VOLUME), outputs="y").ok().body
    for command, result in [
        ([BINARY, "run", "--engine", ENGINE, "riesz", "map.mrc", "one.zip"], "one.zip"),
        (
            [
                BINARY.with_name("freqnorm-batch"),
                "-s",
                daemon.url,
                "riesz",
                "format=zip",
                "map.mrc",
                "-o",
                "out",
            ],
            "out/map_riesz.zip",
        ),
    ]:
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        subprocess.run(["unzip", "-qo", result], cwd=tmp_path, check=True)
        assert (tmp_path / "y.mrc").read_bytes() == expected
        (tmp_path / "y.mrc").unlink()
