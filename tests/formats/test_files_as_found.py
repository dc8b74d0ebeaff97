"""The oddities of the public files in test_public_volumes.py, together as they occur there."""

import gzip
import io

import numpy as np
import pytest

from format_files import assert_reads, convert, mrc_file, nifti_file, nrrd_file, ome_xml, tiff_file, voxels
from support.accuracy import assert_near, assert_right
from support.nifti_scans import GENERATED, scan
from tiff_files import described

nibabel = pytest.importorskip("nibabel")
tifffile = pytest.importorskip("tifffile")

BYTES, SHORTS = voxels(dtype="i1"), voxels(dtype=">u2")
SERIES, COLOURS = voxels((3, 5, 6, 7), "i1"), voxels((6, 7, 3), "u1")
IN_PIXELS = "axes=X,Y,Z\nlengths=7,6,5\nscales=1.0,1.0,1.0\nunits=pixel,pixel,pixel\nslices=5\nunit=pixel"
FIJI = {
    "space dimension": 3,
    "space directions": "(0.4,0,0) (0,0.4,0) (0,0,2.0)",
    "space units": '"microns" "microns" "microns"',
}

# The file, its voxels and its spacing.
FILES = {
    "CCP4 bytes with the range of the floats that they were": (
        mrc_file(BYTES, dmin=-0.4, dmax=1.7, mapc=2, mapr=1, cella=(12, 21, 20), mx=6, my=7, ispg=152),
        BYTES,
        [3, 2, 4],
    ),
    "detector movie with a negative cell": (mrc_file(SHORTS, cella=(-7, -6, -5), ispg=0), SHORTS, [1, 1, 1]),
    "Fiji's NRRD": (nrrd_file(SHORTS, FIJI), SHORTS, [0.4, 0.4, 2]),
    "ImageJ2 in pixels, with resolution tags in cm": (
        described(SHORTS, f"SCIFIO=0.43.3\n{IN_PIXELS}", resolution=(1e4, 1e4), resolutionunit=3),
        SHORTS,
        [1, 1, 1],
    ),
    "OME times of signed bytes": (
        described(SERIES, ome_xml('DimensionOrder="XYZCT" SizeZ="5" SizeC="1" SizeT="3"')),
        SERIES,
        [1, 1, 1],
    ),
    "photograph as BigTIFF": (
        tiff_file(COLOURS, photometric="rgb", bigtiff=True, metadata=None, resolution=(72, 72)),
        np.moveaxis(COLOURS, -1, 0)[:, None],
        None,
    ),
    "scaled z-scores, big-endian and gzipped": (
        gzip.compress(
            nifti_file(
                SERIES.astype("i2"),
                np.diag([-4, 4, 8, 1]),
                order=">",
                intent_code=5,
                scl_slope=0.25,
                scl_inter=3,
            )
        ),
        0.25 * SERIES + 3,
        [4, 4, 8],
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_voxels_spacing_and_riesz(daemon, kind):
    file, volume, spacing = FILES[kind]
    info = assert_reads(daemon, file, volume, spacing).info
    result = daemon.post("riesz", file, outputs="x", format="npy").array
    assert_right(result, "riesz", volume, outputs="x", **{name: info[name] for name in ("dx", "dy", "dz")})


@pytest.mark.parametrize("name", GENERATED)
def test_nifti_result_overlays_its_input(daemon, name):
    before = scan(name)
    reply = daemon.post("riesz", before.to_bytes(), outputs="x").ok()
    after = nibabel.Nifti1Image.from_bytes(reply.body)
    np.testing.assert_array_equal(after.affine, before.affine)
    assert after.header.get_zooms()[:3] == before.header.get_zooms()[:3]
    assert reply.info["nonfinite"] == np.isnan(before.get_fdata()).sum()


def test_ome_times_come_back_as_times(daemon):
    with tifffile.TiffFile(
        io.BytesIO(convert(daemon, FILES["OME times of signed bytes"][0]).ok().body)
    ) as result:
        assert result.series[0].axes == "TZYX"
        assert_near(result.asarray(), SERIES)
