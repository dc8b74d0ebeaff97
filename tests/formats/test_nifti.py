"""NIfTI-1 and NIfTI-2, against nibabel."""

import itertools

import numpy as np
import pytest

from format_files import assert_reads, convert, nifti_file, spacing_of, voxels
from support.accuracy import assert_near, assert_right
from support.volumes import SKEWED_STEPS

nibabel = pytest.importorskip("nibabel")

SPACING = [0.5, 2, 3]
OBLIQUE = nibabel.affines.from_matvec(
    nibabel.eulerangles.euler2mat(0.3, -0.2, 2.5) * [0.5, 2, -3], [10, -20, 30]
)


def opened(body):
    return (nibabel.Nifti2Image if body[4:7] == b"n+2" else nibabel.Nifti1Image).from_bytes(body)


def pixdim(*values):
    return [1, *values, *[1] * (7 - len(values))]


@pytest.mark.parametrize(
    ("code", "order", "version"),
    list(itertools.product(["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"], "<>", [1, 2])),
)
def test_every_type_byte_order_and_version(daemon, code, order, version):
    volume = voxels(dtype=code)
    assert_reads(daemon, nifti_file(volume, OBLIQUE, version, order), volume, SPACING)


@pytest.mark.parametrize("version", [1, 2])
def test_voxels_start_at_vox_offset(daemon, version):
    extension = (8000).to_bytes(4, "little") + (6).to_bytes(4, "little") + b"x" * 7992
    assert_reads(daemon, nifti_file(voxels(), version=version, gap=extension), voxels())


def test_vox_offset_of_zero_means_right_after_the_header(daemon):
    assert_reads(daemon, nifti_file(voxels(), vox_offset=0), voxels())


@pytest.mark.parametrize(
    ("slope", "intercept", "used"),
    [(-0.25, 900, (-0.25, 900)), (0, 900, (1, 0)), (np.nan, np.nan, (1, 0)), (2, np.nan, (2, 0))],
)
def test_scaling(daemon, slope, intercept, used):
    volume = voxels(dtype="i2")
    assert_reads(
        daemon, nifti_file(volume, scl_slope=slope, scl_inter=intercept), volume * float(used[0]) + used[1]
    )


def test_spacing_of_zero_is_unknown(daemon):
    assert_reads(
        daemon, nifti_file(voxels(), pixdim=pixdim(0.5, 0, np.nan)), voxels(), [0.5, 1, 1], known="x"
    )


def test_negative_spacing_counts_by_its_size(daemon):
    assert_reads(daemon, nifti_file(voxels(), pixdim=pixdim(-0.5, 2, -3)), voxels(), SPACING)


@pytest.mark.parametrize(("code", "unit"), [(0, "unknown"), (1, "m"), (2, "mm"), (3, "um"), (2 + 8, "mm")])
def test_unit_is_reported_and_kept(daemon, code, unit):
    reply = convert(daemon, nifti_file(voxels(), OBLIQUE, xyzt_units=code)).ok()
    assert reply.info["unit"] == unit
    assert spacing_of(reply) == pytest.approx(SPACING)
    assert opened(reply.body).header["xyzt_units"] == code & 7


def test_sheared_sform_gives_skewed_voxels_and_comes_back(daemon):
    affine = nibabel.affines.from_matvec(SKEWED_STEPS, [1, 2, 3])
    image = opened(daemon.post("riesz", nifti_file(voxels(), affine)).ok().body)
    assert_right(image.get_fdata().T, "riesz", voxels(), steps=SKEWED_STEPS)
    np.testing.assert_array_equal(image.affine, affine.astype("f4"))


def test_qform_alone_places_the_volume(daemon):
    reply = convert(
        daemon, nifti_file(voxels(), OBLIQUE, qform_code=1, sform_code=0, srow_x=[9, 9, 9, 9])
    ).ok()
    header = opened(reply.body).header
    assert (header["qform_code"], header["sform_code"]) == (1, 0)
    np.testing.assert_allclose(header.get_qform(), OBLIQUE, atol=1e-5)
    np.testing.assert_allclose(header.get_sform(), OBLIQUE, atol=1e-5)


@pytest.mark.parametrize("row", [[0, 0, 0, 0], [1, 1, 1, 0], [np.nan] * 4])
def test_sform_that_places_nothing_gives_way_to_the_qform(daemon, row):
    file = nifti_file(voxels(), OBLIQUE, qform_code=1, srow_x=row, srow_y=row, srow_z=row)
    np.testing.assert_allclose(opened(convert(daemon, file).ok().body).affine, OBLIQUE, atol=1e-5)


@pytest.mark.parametrize("version", [1, 2])
def test_both_forms_come_back_where_they_differ(daemon, version):
    file = nifti_file(voxels(), OBLIQUE, version, qform_code=1, sform_code=4, qoffset_x=-7, quatern_b=0.125)
    before, after = opened(file).header, opened(convert(daemon, file).ok().body).header
    assert type(after) is type(before)
    for form in ("get_qform", "get_sform"):
        np.testing.assert_equal(getattr(after, form)(coded=True), getattr(before, form)(coded=True))


def test_overridden_spacing_reaches_both_forms(daemon):
    header = opened(convert(daemon, nifti_file(voxels(), OBLIQUE, qform_code=1), dy=8).ok().body).header
    assert header.get_zooms() == pytest.approx((0.5, 8, 3))
    np.testing.assert_allclose(header.get_sform(), OBLIQUE * [1, 4, 1, 1], atol=1e-5)
    np.testing.assert_allclose(header.get_qform(), OBLIQUE * [1, 4, 1, 1], atol=1e-5)


@pytest.mark.parametrize(
    ("stored", "seen"),
    [
        ((6, 7), (1, 6, 7)),
        ((1, 5, 6, 7), (5, 6, 7)),
        ((3, 1, 5, 6, 7), (3, 5, 6, 7)),
        ((2, 3, 1, 6, 7), (6, 1, 6, 7)),
    ],
)
def test_further_axes_are_frames_unless_of_length_one(daemon, stored, seen):
    assert_reads(daemon, nifti_file(voxels(stored)), voxels(stored).reshape(seen))


def test_colours_are_frames(daemon):
    colours = voxels((2, 5, 6, 7, 3), "u1")
    file = nifti_file(colours.view([("R", "u1"), ("G", "u1"), ("B", "u1")])[..., 0])
    assert_reads(daemon, file, np.moveaxis(colours, -1, 1).reshape(6, 5, 6, 7))


def test_frames_come_before_channels_and_keep_their_time_step(daemon):
    frames = voxels((2, 5, 6, 7))
    image = opened(
        daemon.post("riesz", nifti_file(frames, pixdim=pixdim(1, 1, 1, 750), xyzt_units=18)).ok().body
    )
    assert image.shape == (7, 6, 5, 2, 3)
    assert (image.header.get_zooms()[3], image.header.get_xyzt_units()) == (750, ("mm", "msec"))
    assert_right(image.get_fdata().T, "riesz", frames)


def test_result_has_nothing_stale_and_no_free_text(daemon):
    texts = dict.fromkeys(["descrip", "aux_file", "intent_name", "db_name"], b"Jane Doe")
    stale = {"cal_min": 3, "cal_max": 99, "intent_code": 5, "intent_p1": 7, "glmax": 99, "scl_inter": 5}
    extension = (32).to_bytes(4, "little") + (6).to_bytes(4, "little") + b"Jane Doe" * 3
    body = (
        convert(daemon, nifti_file(voxels(dtype="i2"), gap=extension, scl_slope=2, **texts, **stale))
        .ok()
        .body
    )
    header = nibabel.Nifti1Header(body[:348])
    assert b"Jane" not in body
    assert {name: header[name] for name in stale} == dict.fromkeys(stale, 0)
    assert (header["scl_slope"], header["vox_offset"]) == (1, 352)


def test_axis_too_long_for_nifti1_gives_nifti2(daemon):
    line = voxels((1, 1, 40000))
    image = opened(convert(daemon, line, format="nii").ok().body)
    assert isinstance(image, nibabel.Nifti2Image)
    assert_near(image.get_fdata().T, line)


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"datatype": 32}, 422, "complex"),
        ({"datatype": 1536}, 422, "datatype 1536"),
        ({"dim": [3, 7, 0, 5, 1, 1, 1, 1]}, 422, "size of 0"),
        ({"dim": [3, 7, -6, 5, 1, 1, 1, 1]}, 422, "size of 0 or less"),
        ({"dim": [9, 7, 6, 5, 1, 1, 1, 1]}, 422, "dim[0]"),
        ({"dim": [7, *[32767] * 7]}, 413, "frames"),
        ({"dim": [3, 32767, 32767, 32767, 1, 1, 1, 1]}, 422, "cut short"),
        ({"vox_offset": 1e30}, 422, "cut short"),
        ({"intent_code": 3001}, 422, "CIFTI"),
        ({"magic": b"ni1"}, 415, ".hdr"),
        ({"magic": b""}, 415, "Analyze"),
    ],
)
def test_unusable_header_is_refused_with_its_cause(daemon, fields, status, cause):
    convert(daemon, nifti_file(voxels(), **fields)).problem(status, cause)


@pytest.mark.parametrize("flips", [(1, 1, 1), (-1, 1, 1), (-1, -1, 1), (1, -1, -1), (-1, 1, -1)])
@pytest.mark.parametrize("through", ["nii", "nrrd"])
def test_sheared_result_has_the_nearest_qform(daemon, tmp_path, through, flips):
    affine = nibabel.affines.from_matvec(OBLIQUE[:3, :3] @ SKEWED_STEPS * flips, [1, 2, 3])
    file = convert(daemon, nifti_file(voxels(), affine), format=through).ok().body
    (tmp_path / "result.nii").write_bytes(convert(daemon, file, format="nii").ok().body)
    header, nearest = nibabel.load(tmp_path / "result.nii").header, nibabel.Nifti1Header()
    nearest.set_qform(affine)
    assert header["qform_code"] == header["sform_code"] > 0
    np.testing.assert_allclose(header.get_qform(), nearest.get_qform(), atol=1e-4)
    np.testing.assert_allclose(header.get_sform(), affine, atol=1e-5)
    assert pytest.importorskip("SimpleITK").ReadImage(tmp_path / "result.nii").GetSize() == (7, 6, 5)
