"""The voxel size and the values of a TIFF file, on the way in and out."""

import io

import numpy as np
import pytest

from format_files import assert_reads, convert, nifti_file, nrrd_file, ome_xml, tiff_file, voxels
from tiff_files import STACK, described, metamorph_file

tifffile = pytest.importorskip("tifffile")


@pytest.mark.parametrize(("unit", "pixel"), [("um", 0.04), ("nm", 100), ("mm", 0.5), ("cm", 0.1)])
def test_imagej_leaves_out_a_spacing_of_1(daemon, unit, pixel):
    file = tiff_file(STACK, imagej=True, resolution=(1 / pixel,) * 2, metadata={"axes": "ZYX", "unit": unit})
    assert_reads(daemon, file, STACK, [pixel, pixel, 1], unit, known="xyz")


def test_imagej_takes_um_beside_a_tag_in_cm_for_pixels_per_cm(daemon):
    text = "ImageJ=1.54f\nunit=um\nspacing=3\n"
    file = described(STACK, text, resolution=(20000, 5000), resolutionunit="centimeter")
    assert_reads(daemon, file, STACK, [0.5, 2, 3], "um")


@pytest.mark.parametrize(
    ("unit", "metres"),
    [("dm", 0.1), ("Mm", 1e6), ("mm", 1e-3), ("pm", 1e-12), ("fm", 1e-15), ("thou", 25.4e-6), ("ft", 0.3048)],
)
def test_ome_units(daemon, unit, metres):
    sizes = f'PhysicalSizeX="{metres}" PhysicalSizeXUnit="m" PhysicalSizeY="2" PhysicalSizeYUnit="{unit}"'
    sizes += f' PhysicalSizeZ="3" PhysicalSizeZUnit="{unit}"'
    reply = assert_reads(daemon, described(STACK, ome_xml(f'SizeZ="5" {sizes}')), STACK, unit="m")
    assert [reply.info[name] / metres for name in ("dx", "dy", "dz")] == pytest.approx([1, 2, 3])


def test_time_step_in_minutes(daemon):
    file = described(STACK, "ImageJ=1.54f\nframes=5\nfinterval=2\ntunit=min\n")
    assert tifffile.TiffFile(io.BytesIO(convert(daemon, file).body)).imagej_metadata["finterval"] == 120


def test_metamorph_voxel_size(daemon):
    file = metamorph_file(STACK, (3, 10))
    facts = tifffile.TiffFile(io.BytesIO(file)).stk_metadata
    assert (facts["XCalibration"], facts["ZDistance"][0], facts["CalibrationUnits"]) == (0.5, 0.3, "um")
    assert_reads(daemon, file, STACK, [0.5, 2, 0.3], "um", known="xyz")


@pytest.mark.parametrize(
    ("code", "function", "slope", "intercept"),
    [
        ("u2", "cf=0\nc0=-32768.0\nc1=1.0", 1, -32768),
        ("u1", "cf=0\nc0=10\nc1=-2.5E-1", -0.25, 10),
        ("i2", "cf=0\nc0=-32768.0\nc1=1.0", 1, 0),
        ("f4", "cf=0\nc0=10\nc1=2", 1, 0),
        ("u2", "cf=0\nc0=10\nc1=NaN", 1, 0),
    ],
)
def test_imagej_straight_line_gives_the_values(daemon, code, function, slope, intercept):
    stored = voxels(dtype=code)
    file = described(stored, f"ImageJ=1.54f\nimages=5\n{function}\nvunit=HU\n")
    assert_reads(daemon, file, stored.astype("f8") * slope + intercept)
    assert_reads(daemon, convert(daemon, file).body, stored.astype("f8") * slope + intercept)


def assert_readers_agree(daemon, body, path, millimetres, unit="mm"):
    itk = pytest.importorskip("SimpleITK")
    path.write_bytes(body)
    assert itk.ReadImage(path).GetSpacing()[:2] == pytest.approx(millimetres[:2], rel=1e-6)
    with tifffile.TiffFile(path) as tiff:  # as ImageJ reads it
        assert tiff.imagej_metadata["unit"] == "cm"
        sizes = [*np.reciprocal(tiff.pages[0].resolution), tiff.imagej_metadata["spacing"]]
    assert np.multiply(sizes, 10) == pytest.approx(millimetres, rel=1e-6)
    assert_reads(daemon, body, STACK, np.multiply(millimetres, {"mm": 1, "um": 1000}[unit]), unit)


@pytest.mark.parametrize("pixel", [0.5, 2])
def test_itk_gets_back_the_spacing_that_it_wrote(daemon, tmp_path, pixel):
    itk, path = pytest.importorskip("SimpleITK"), tmp_path / "a.tif"
    image = itk.GetImageFromArray(STACK)
    image.SetSpacing((pixel, 0.25, 1))
    itk.WriteImage(image, path)
    assert_reads(daemon, path.read_bytes(), STACK, [pixel, 0.25, 1], "mm", known="xy")
    assert_readers_agree(daemon, convert(daemon, path.read_bytes()).body, path, [pixel, 0.25, 1])


@pytest.mark.parametrize(
    "file",
    [
        nifti_file(STACK, np.diag([0.5, 2, 3, 1]), xyzt_units=2),
        nrrd_file(STACK, {"space": "LPS", "space directions": "(0.5,0,0) (0,2,0) (0,0,3)"}),
    ],
    ids=["nifti", "nrrd"],
)
def test_a_scan_keeps_its_spacing_as_tiff(daemon, tmp_path, file):
    assert_readers_agree(daemon, convert(daemon, file, format="tiff").body, tmp_path / "a.tif", [0.5, 2, 3])


def test_microns_that_itk_could_read_stay_readable(daemon, tmp_path):
    text = ome_xml('SizeZ="5" PhysicalSizeX="0.5" PhysicalSizeY="2" PhysicalSizeZ="3"')
    file = described(
        STACK, text, resolution=(20000, 5000), resolutionunit="centimeter"
    )  # as Bio-Formats does
    assert_readers_agree(daemon, convert(daemon, file).body, tmp_path / "a.tif", [5e-4, 2e-3, 3e-3], "um")
