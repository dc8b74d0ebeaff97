"""Writes a starting corpus for each fuzz target into the folder given."""

import gzip
import io
import json
import sys
import zlib
from pathlib import Path

import nibabel
import numpy as np

from format_files import metaimage_file, mgh_file, mrc_file, nifti_file, nrrd_file, ome_xml, tiff_file
from support.client import npy_bytes
from support.volumes import SKEWED_STEPS
from tiff_files import fluoview_file, metamorph_file, micromanager_file, ome_set, scanimage_settings

VOLUME = np.arange(60, dtype="i2").reshape(2, 5, 6)
FRAMES = np.stack([VOLUME, VOLUME])
AFFINE = nibabel.affines.from_matvec(SKEWED_STEPS, [1, 2, 3])
SPACE = {"space": "RAS", "space origin": "(1,2,3)", "space units": '"mm" "um" "mm"'}
IMAGEJ = "images=12\nchannels=2\nslices=3\nframes=2\nunit=micron\nzunit=nm\nspacing=0.5\nxorigin=3\norder=tzc"


def npy_seeds():
    version_2 = io.BytesIO()
    np.lib.format.write_array(version_2, VOLUME.astype(">f8"), version=(2, 0))
    return [npy_bytes(VOLUME), npy_bytes(np.asfortranarray(FRAMES)), version_2.getvalue()]


def nifti_seeds():
    return [
        nifti_file(array, AFFINE, version=version, order=order, **fields)
        for version in (1, 2)
        for array, order, fields in [(VOLUME, "<", {}), (FRAMES, ">", {"qform_code": 1, "scl_slope": 2})]
    ]


def mrc_seeds():
    return [
        mrc_file(VOLUME, cellb=(80, 95, 120), mapc=3, mapr=1, maps=2, nxstart=-3),
        mrc_file(FRAMES.astype(">f4"), extended=b"x" * 80, origin=(1, 2, 3)),
        mrc_file(VOLUME.astype("i1"), mode=101, nx=11, ispg=0, mz=1),
    ]


def nrrd_seeds():
    directions = "(1,0,0.5) none (0,2,0) (0,0,3)"
    return [
        nrrd_file(VOLUME, {"spacings": "1 nan 3", "units": '"mm" "mm" "mm"', "byte skip": -1}),
        nrrd_file(FRAMES, SPACE | {"space directions": directions}, encoding="gzip"),
        nrrd_file(VOLUME, {"line skip": 1, "byte skip": 2}, skipped=b"line\nxx"),
        nrrd_file(FRAMES / 4, {"kinds": "list domain space time"}, encoding="ascii"),
        nrrd_file(VOLUME, {"axis mins": "1 2 3", "axis maxs": "4 5 6", "centers": "node cell ???"}, "bzip2"),
    ]


def metaimage_seeds():
    place = {"ElementSpacing": "1 2 3", "Offset": "4 5 6", "TransformMatrix": "0 1 0 1 0 0 0 0 1"}
    return [
        metaimage_file(VOLUME, HeaderSize=-1, DistanceUnits="mm", **place),
        metaimage_file(FRAMES, zlib.compress(FRAMES), CompressedData=True, ElementSize="1 2 3 4"),
        metaimage_file(VOLUME, b"1 " * 120, BinaryData=False, ElementNumberOfChannels=2),
    ]


def tiff_seeds():
    colour = np.stack([VOLUME.astype("u1")] * 3, -1)
    return [
        tiff_file(VOLUME, bigtiff=True, byteorder=">", rowsperstrip=2),
        tiff_file(VOLUME, compression="zlib", predictor=True, tile=(16, 16)),
        tiff_file(VOLUME, compression="lzw", resolution=(2, 3)),
        tiff_file(VOLUME, truncate=True),
        tiff_file(VOLUME.astype("u2"), bitspersample=12),
        tiff_file(FRAMES, metadata={"axes": "YZXC"}),
        tiff_file(VOLUME > 9),
        tiff_file(colour, photometric="rgb", compression="packbits"),
        tiff_file(colour, photometric="rgb", compression="jpeg"),
        tiff_file(np.moveaxis(colour, -1, 1), photometric="rgb", planarconfig="separate"),
        tiff_file(FRAMES, imagej=True, metadata={"axes": "TZYX"}),
        tiff_file(VOLUME, metadata=None, extratags=[(34412, "B", 64, bytes(64), True)]),
        tiff_file(np.moveaxis(colour, -1, 1), photometric="rgb", metadata={"axes": "TZYX"}),
        fluoview_file(VOLUME, [("Ch", 2, 1, "")]),
        metamorph_file(VOLUME, (1, 2)),
        micromanager_file(VOLUME, [(0, 1, 0, 0), (0, 0, 0, 0)]),
    ]


def description_seeds():
    planes = (
        '<TiffData IFD="1" FirstZ="0" FirstC="0" FirstT="0"/><TiffData IFD="0" FirstZ="1" PlaneCount="1"/>'
    )
    sizes = 'SizeZ="3" SizeC="2" SizeT="2" PhysicalSizeX="2" PhysicalSizeXUnit="nm" TimeIncrement="2"'
    texts = [
        f"ImageJ=1.54\n{IMAGEJ}\nfinterval=2\ntunit=ms\n",
        f"SCIFIO=1\naxes=X,Y,Z,Time\nlengths=4,3,6,2\nscales=1,2,3,4\nunits=um,um,nm,s\n{IMAGEJ}",
        json.dumps({"shape": [2, 6, 3, 4], "axes": "TZYX", "spacing": 2, "unit": "um"}),
        json.dumps({"shape": [6, 2, 3, 4], "axes": "ZYXC"}),
        ome_xml(f'DimensionOrder="XYZCT" {sizes}', planes),
        ome_set(sizes, [[(page, 0, page % 3, page // 3 % 2, page // 6) for page in range(12)]], this_file=0),
        "ImageJ=1.54\nimages=9\ncf=0\nc0=-32768\nc1=1\nunit=cm\nfreqnorm_unit=mm\n",
        json.dumps({"shape": [5, 3, 4], "axes": "TYX", "unit": "dm"}),
        scanimage_settings(
            {"hFastZ.enable": "true", "hFastZ.numDiscardFlybackFrames": 1, "hStackManager.numSlices": 2}
        ),
        "state.acq.savingChannel1=1\rstate.acq.numberOfZSlices=4\rstate.acq.numberOfFrames=3\r",
    ]
    return [text.encode() for text in texts]


def many_blocks():
    """A gzip member with enough blocks to be unpacked in parts."""
    packer = zlib.compressobj(wbits=31)
    blocks = np.random.default_rng(0).choice(list(b"aaaabbc"), (16, 400)).astype("u1")
    return b"".join(packer.compress(block) + packer.flush(zlib.Z_BLOCK) for block in blocks) + packer.flush()


def main(folder):
    seeds = {
        "npy": npy_seeds(),
        "nifti": nifti_seeds(),
        "mrc": mrc_seeds(),
        "nrrd": nrrd_seeds(),
        "mgh": [mgh_file(VOLUME, AFFINE), mgh_file(FRAMES.astype("f4"), tr=2000)],
        "metaimage": metaimage_seeds(),
        "tiff": tiff_seeds(),
    }
    whole = [files[0] for files in seeds.values()]
    seeds["gzip"] = [gzip.compress(file, level, mtime=0) for file in whole for level in (0, 9)]
    seeds["gzip"] += [
        gzip.compress(f[:99], mtime=0) + gzip.compress(f[99:], mtime=0) + bytes(9) for f in whole
    ]
    seeds["gzip"].append(many_blocks())
    seeds["description"] = description_seeds()
    for target, files in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for index, file in enumerate(files):
            (folder / target / f"seed-{index}").write_bytes(file)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
