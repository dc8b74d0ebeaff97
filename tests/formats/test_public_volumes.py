"""Public files as users have them, against their usual readers and the manifest beside them."""

import json

import numpy as np
import pytest

from format_files import assert_reads, convert
from support import reference
from support.accuracy import assert_near
from support.environment import shared_path

VOLUMES = shared_path("volumes")
MANIFEST = {
    entry["file"]: entry["reference"]
    for entry in json.loads((VOLUMES / "manifest.json").read_text())["files"]
}
# Where the usual reader reports no true voxel size: a negative cell, and ImageJ2's resolution tags.
TRUE_SPACING = {
    "Custom_movie.mrc": [1, 1, 1],
    "sample_ovule.tiff": [0.15, 0.15, 0.235],
    "input1_zyx.tiff": [1, 1, 1],
}


def read_nifti(path, _):
    image = pytest.importorskip("nibabel").load(path)
    return image.get_fdata().T, image.affine[:3, :3]


def read_mrc(path, facts):
    alpha, beta, gamma = np.cos(np.radians(facts["header"]["cell_angles"]))
    directions = np.linalg.cholesky([[1, gamma, beta], [gamma, 1, alpha], [beta, alpha, 1]]).T
    steps = (directions * spacing_in(path.name))[:, np.subtract(facts["header"]["mapc_mapr_maps"], 1)]
    with pytest.importorskip("mrcfile").open(path, permissive=True) as file:
        return file.data, steps


def read_nrrd(path, _):
    data, header = pytest.importorskip("nrrd").read(str(path), index_order="C")
    return data, np.transpose(header["space directions"][:3])


def read_tiff(path, facts):
    data, axes = pytest.importorskip("tifffile").imread(path), facts["axes"].split(";")[0].replace("Q", "Z")
    if "Z" not in axes:
        data, axes = data[None], "Z" + axes
    return np.moveaxis(data, [axes.index(letter) for letter in "ZYX"], [-3, -2, -1]), np.diag(
        spacing_in(path.name)
    )


def read_npy(path, _):
    return np.load(path), np.eye(3)


READERS = {
    "nibabel": read_nifti,
    "mrcfile": read_mrc,
    "pynrrd": read_nrrd,
    "tifffile": read_tiff,
    "numpy": read_npy,
}


def spacing_in(name):
    return TRUE_SPACING.get(name) or [size or 1 for size in (MANIFEST[name]["voxel_size"] or [1, 1, 1])[:3]]


@pytest.mark.filterwarnings("ignore::RuntimeWarning:mrcfile")
@pytest.mark.parametrize("name", MANIFEST)
def test_voxels_spacing_frames_and_riesz(daemon, name):
    facts, file = MANIFEST[name], (VOLUMES / name).read_bytes()
    data, steps = READERS[facts["reader"].split()[0]](VOLUMES / name, facts)
    frames = np.nan_to_num(data.astype("f8")).reshape(-1, *data.shape[-3:])
    volume = frames if len(frames) > 1 else frames[0]
    spacing = np.linalg.norm(steps, axis=0)
    assert sorted(spacing) == pytest.approx(sorted(spacing_in(name)), rel=1e-5)

    reply = assert_reads(daemon, file, volume, spacing, nonfinite="zero")
    assert (reply.info["frames"], reply.info["nonfinite"]) == (len(frames), facts["non_finite"])
    kept = convert(daemon, file, format="npy").array
    np.testing.assert_array_equal(np.isnan(kept), ~np.isfinite(data).reshape(kept.shape))
    # As one vector, and without the axes along which nothing varies: such a component is only rounding.
    outputs = ",".join(letter for axis, letter in enumerate("zyx", 1) if np.ptp(frames, axis).any())
    result = daemon.post("riesz", file, outputs=outputs, format="npy", nonfinite="zero").array
    assert_near(result, reference.run("riesz", volume, outputs=outputs, steps=steps))


@pytest.mark.parametrize("name", [name for name in MANIFEST if ".nii" in name])
def test_nifti_result_overlays_its_input(daemon, tmp_path, name):
    nibabel = pytest.importorskip("nibabel")
    (tmp_path / name).write_bytes(daemon.post("riesz", (VOLUMES / name).read_bytes(), outputs="x").ok().body)
    before, after = nibabel.load(VOLUMES / name), nibabel.load(tmp_path / name)
    np.testing.assert_array_equal(after.affine, before.affine)
    assert after.header.get_zooms()[:3] == before.header.get_zooms()[:3]
    assert after.header.get_xyzt_units()[0] == before.header.get_xyzt_units()[0]


@pytest.mark.parametrize("name", ["multi_m.tiff", "4D-series.ome.tif"])
def test_tiff_result_has_the_axes_of_its_input(daemon, tmp_path, name):
    tifffile = pytest.importorskip("tifffile")
    (tmp_path / "a.tif").write_bytes(convert(daemon, (VOLUMES / name).read_bytes()).ok().body)
    with tifffile.TiffFile(VOLUMES / name) as before, tifffile.TiffFile(tmp_path / "a.tif") as after:
        assert after.series[0].axes == before.series[0].axes
        assert_near(after.asarray(), before.asarray())
