"""FreeSurfer's MGH against nibabel, and MetaImage against SimpleITK."""

import gzip
import zlib

import numpy as np
import pytest

from format_files import assert_reads, convert, metaimage_file, mgh_file, mrc_file, nifti_file, voxels
from support.accuracy import assert_near

nibabel = pytest.importorskip("nibabel")
sitk = pytest.importorskip("SimpleITK")

SPACING = [0.5, 2, 3]
AFFINE = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.3, -0.2, 2.5) * SPACING, [10, -20, 30])


def saved(reply, path):
    path.write_bytes(reply.ok().body)
    return path


def assert_same_place(image, other):
    for quantity in ("GetSpacing", "GetOrigin", "GetDirection"):
        np.testing.assert_allclose(getattr(image, quantity)(), getattr(other, quantity)(), atol=1e-5)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("code", ["u1", "i2", "u2", "i4", "f4"])
def test_mgh_of_every_type_with_long_tags(daemon, code, pack):
    file = pack(mgh_file(voxels(dtype=code), AFFINE) + b"mri_convert " * 9000)
    assert_reads(daemon, file, voxels(dtype=code), SPACING, "mm", known="xyz")


@pytest.mark.parametrize("target", ["mgh", "mgz", "nii"])
@pytest.mark.parametrize("origin", ["mgh", "nii"])
def test_mgh_keeps_place_frames_and_time_step(daemon, tmp_path, origin, target):
    series = voxels((2, 5, 6, 7))
    file = mgh_file(series, AFFINE, tr=2500)
    if origin == "nii":
        file = nifti_file(series, AFFINE, xyzt_units=2 | 16, pixdim=[1, *SPACING, 2500, 1, 1, 1])
    image = nibabel.load(saved(convert(daemon, file, format=target), tmp_path / f"result.{target}"))
    assert_near(np.asarray(image.dataobj).T, series)
    np.testing.assert_allclose(image.affine, AFFINE, atol=1e-5)
    assert image.header.get_zooms()[3] == 2500


def test_mgh_without_a_place_is_coronal(daemon):
    file = bytearray(mgh_file(voxels(), AFFINE))
    file[28:30] = bytes(2)
    assert_reads(daemon, file, voxels(), [1, 1, 1], known="")
    image = nibabel.MGHImage.from_bytes(convert(daemon, file).ok().body)
    assert nibabel.aff2axcodes(image.affine) == ("L", "I", "A")


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("code", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_metaimage_of_every_type_comes_back_as_it_came(daemon, tmp_path, code, compressed):
    image = sitk.GetImageFromArray(voxels(dtype=code))
    image.SetSpacing(SPACING)
    image.SetOrigin([1, 2, 3])
    image.SetDirection((AFFINE[:3, :3] / SPACING).ravel())
    sitk.WriteImage(image, tmp_path / "input.mha", compressed)
    reply = convert(daemon, (tmp_path / "input.mha").read_bytes())
    result = sitk.ReadImage(saved(reply, tmp_path / "result.mha"))
    assert_near(sitk.GetArrayFromImage(result), voxels(dtype=code))
    assert_same_place(result, image)
    assert (b"CompressedData = True" in reply.body) == compressed


def test_metaimage_lies_where_the_nifti_file_does(daemon, tmp_path):
    (tmp_path / "input.nii").write_bytes(nifti_file(voxels(), AFFINE, xyzt_units=2))
    reply = convert(daemon, (tmp_path / "input.nii").read_bytes(), format="mha")
    assert_same_place(*map(sitk.ReadImage, [saved(reply, tmp_path / "result.mha"), tmp_path / "input.nii"]))
    back = nibabel.Nifti1Image.from_bytes(convert(daemon, reply.body, format="nii").ok().body)
    np.testing.assert_allclose(back.affine, AFFINE, atol=1e-5)
    assert back.header.get_xyzt_units()[0] == "mm"


def test_large_compressed_metaimage_is_one_zlib_stream(daemon, tmp_path):
    series = voxels((2, 30, 64, 64))
    reply = daemon.post("riesz", series, frames="first", format="zlib.mha")
    expected = daemon.post("riesz", series, frames="first").array
    assert zlib.decompress(reply.ok().body.partition(b"LOCAL\n")[2]) == expected.tobytes()
    assert_near(sitk.GetArrayFromImage(sitk.ReadImage(saved(reply, tmp_path / "result.mha"))), expected)
    assert_reads(daemon, reply.body, expected.reshape(6, 30, 64, 64))


def test_metaimage_in_its_other_forms(daemon):
    volume, vectors = voxels(dtype="i2"), voxels((5, 6, 7, 3), "i2")
    assert_reads(daemon, metaimage_file(volume, ElementSize="1 2 3"), volume, [1, 2, 3])
    assert_reads(daemon, metaimage_file(volume.astype(">i2"), ElementByteOrderMSB=True), volume, known="")
    assert_reads(daemon, metaimage_file(volume[0], ElementSpacing="2 3"), volume[:1], known="xy")
    assert_reads(daemon, metaimage_file(volume, b"gap" + volume.tobytes(), HeaderSize=-1), volume)
    text = " ".join(map(str, volume.ravel())).encode()
    assert_reads(daemon, metaimage_file(volume, text, BinaryData=False), volume)
    file = metaimage_file(vectors, NDims=3, DimSize="7 6 5", ElementNumberOfChannels=3)
    assert_reads(daemon, file, np.moveaxis(vectors, -1, 0))


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"ElementDataFile": "scan.raw"}, 415, ".mhd"),
        ({"ElementType": "MET_STRING"}, 422, "ElementType"),
        ({"DimSize": "7 6"}, 422, "DimSize"),
        ({"ElementSpacing": "0,5 0,5 1"}, 422, "ElementSpacing"),
        ({"CompressedData": True}, 422, "zlib"),
    ],
)
def test_unusable_metaimage_is_refused_with_its_cause(daemon, fields, status, cause):
    convert(daemon, metaimage_file(voxels(dtype="i2"), **fields)).problem(status, cause)


@pytest.mark.parametrize("target", ["mgz", "mha"])
def test_lengths_are_written_in_millimetres(daemon, target):
    file = convert(daemon, mrc_file(voxels()), format=target).ok().body
    assert_reads(daemon, file, voxels(), [1e-7] * 3, "mm")
