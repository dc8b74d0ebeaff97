"""A stack of images is frames of one slice each, and comes back as a stack."""

import gzip
import io
import shutil
import subprocess

import numpy as np
import pytest

from format_files import assert_reads, convert, mrc_file, nifti_file, nrrd_file, tiff_file, voxels
from support.accuracy import assert_near
from support.client import multipart, npy_bytes
from support.environment import BINARY

mrcfile = pytest.importorskip("mrcfile")

IMAGES = voxels((5, 12, 16))
WRITERS = {"npy": npy_bytes, "nii": nifti_file, "mrc": mrc_file, "nrrd": nrrd_file, "tiff": tiff_file}


def stack_file(images=IMAGES):
    return mrc_file(images, ispg=0, mz=1, cella=(images.shape[2], images.shape[1], 1))


def one_by_one(daemon, images=IMAGES):
    return np.concatenate([daemon.post("riesz", image, outputs="x").array for image in images])


def shape_of(reply):
    return reply.ok().info["nz"], reply.info["frames"]


def test_marked_stack_is_filtered_image_by_image_and_stays_marked(daemon, tmp_path):
    path = tmp_path / "particles.mrc"
    with mrcfile.new(path, IMAGES) as file:
        file.set_image_stack()
        file.voxel_size = 1.5
    path.write_bytes(daemon.post("riesz", path.read_bytes(), outputs="x").ok().body)
    assert mrcfile.validate(path, io.StringIO())
    with mrcfile.open(path) as file:
        assert file.is_image_stack() and file.header.mz == 1
        assert file.voxel_size.tolist() == (1.5, 1.5, 1.5)
        assert_near(file.data, one_by_one(daemon))


@pytest.mark.parametrize("fields", [{"ispg": 0}, {"ispg": 1, "mz": 1}, {"ispg": 0, "mz": 0}])
def test_half_a_mark_is_a_volume(daemon, fields):
    assert shape_of(convert(daemon, mrc_file(IMAGES, **fields))) == (5, 1)


@pytest.mark.parametrize("operation", ["riesz", "normalize"])
def test_channels_and_spectra_of_a_stack_are_a_stack(daemon, operation):
    reply = daemon.post(operation, stack_file()).ok()
    header = np.frombuffer(reply.body, mrcfile.dtypes.HEADER_DTYPE, 1)[0]
    assert (header["ispg"], header["mz"], header["nz"]) == (0, 1, 5 * len(reply.info["channels"]))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", WRITERS)
def test_slices_of_any_file_are_images_on_request(daemon, name, pack):
    reply = daemon.post("riesz", pack(WRITERS[name](IMAGES)), outputs="x", frames="slices", format="npy")
    assert_near(reply.array, one_by_one(daemon))


@pytest.mark.parametrize("target", ["nii", "nrrd", "tiff", "mgz", "mha", "npy"])
def test_images_come_back_as_slices(daemon, target):
    assert_reads(daemon, convert(daemon, stack_file(), format=target).ok().body, IMAGES)


@pytest.mark.parametrize("place", [0, 1, 3])
def test_slices_of_a_series_come_back_in_their_frames(daemon, place):
    series = voxels((2, 5, 12, 16))
    kinds = ["domain"] * 3
    kinds.insert(3 - place, "time")
    file = nrrd_file(np.moveaxis(series, 0, place), {"kinds": " ".join(kinds)})
    assert shape_of(assert_reads(daemon, file, series, frames="slices")) == (1, 10)


@pytest.mark.parametrize("file", [stack_file(), nifti_file(IMAGES[:, None])], ids=["mrc", "nii"])
def test_frames_none_makes_a_volume_of_images(daemon, file):
    reply = daemon.post("riesz", file, frames="none", format="npy")
    assert_near(reply.array, daemon.post("riesz", IMAGES).array)


def test_frames_none_keeps_channels_apart(daemon):
    planes = voxels((5, 2, 12, 16))
    file = tiff_file(planes, imagej=True, metadata={"axes": "TCYX"})
    assert_reads(daemon, file, planes.swapaxes(0, 1), frames="none")


@pytest.mark.parametrize(
    ("name", "shape"), [("a.mrcs", (1, 5)), ("run_it025_classes.MRCS.gz", (1, 5)), ("a.mrcs.mrc", (5, 1))]
)
def test_name_marks_a_stack_in_the_url_and_in_a_form(daemon, name, shape):
    assert shape_of(daemon.request("PUT", f"/v1/riesz/{name}", mrc_file(IMAGES))) == shape
    assert shape_of(daemon.request("PUT", f"/v1/riesz/{name}?frames=none", mrc_file(IMAGES))) == (5, 1)
    body, headers = multipart({"volume": mrc_file(IMAGES)})
    body = body.replace(b'filename="volume"', f'filename="{name}"'.encode())
    assert shape_of(daemon.request("POST", "/v1/riesz", body, headers)) == shape


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("write", [npy_bytes, mrc_file, stack_file])
@pytest.mark.parametrize("part", ["mask", "reference"])
def test_other_part_has_one_image_or_as_many(daemon, part, write, count):
    others, halves = np.random.default_rng(2).random((count, 12, 16), "f4"), IMAGES + IMAGES[::-1]
    parts = {"reference": stack_file(halves), part: write(others)}
    last_parts = {"reference": stack_file(halves[-1:]), part: write(others[-1:])}
    tables = daemon.post("fsc", stack_file(), **parts).json["frames"]
    alone = daemon.post("fsc", stack_file(IMAGES[-1:]), **last_parts).json
    assert len(tables) == 5 and tables[-1]["correlation"] == alone["correlation"]


def test_mask_marked_as_a_stack_fits_a_volume(daemon):
    mask = np.abs(IMAGES) / np.abs(IMAGES).max()
    marked, plain = (
        daemon.post("fsc", IMAGES, reference=IMAGES**3, mask=m) for m in (stack_file(mask), mask)
    )
    assert marked.json == plain.json


def test_run_takes_relions_stack_by_its_name_and_relion_opens_the_result(daemon, tmp_path):
    (tmp_path / "in.mrcs").write_bytes(mrc_file(IMAGES))
    run = {"cwd": tmp_path, "capture_output": True}
    subprocess.run(
        [BINARY, "run", "riesz", "in.mrcs", "out.mrcs", "outputs=x", "format=MAP"], check=True, **run
    )
    assert_near(mrcfile.read(tmp_path / "out.mrcs"), one_by_one(daemon))
    if not shutil.which("relion_image_handler"):
        pytest.skip("RELION is not installed")
    subprocess.run(["relion_image_handler", "--i", "4@out.mrcs", "--o", "fourth.mrc"], check=True, **run)
    assert_near(mrcfile.read(tmp_path / "fourth.mrc").squeeze(), one_by_one(daemon)[3])


@pytest.mark.parametrize(
    ("parameters", "ending"),
    [
        ({}, "mrcs"),
        ({"format": "mrc.gz"}, "mrcs.gz"),
        ({"format": "npy"}, "npy"),
        ({"frames": "none"}, "mrc"),
    ],
)
def test_result_of_a_stack_is_named_as_relion_needs(daemon, parameters, ending):
    reply = daemon.post("filter", stack_file(IMAGES), lowpass=4, **parameters).ok()
    assert reply.headers.get_filename() == f"filter.{ending}"
