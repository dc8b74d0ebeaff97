"""Files as other programs write them, from arrays indexed [frame,] z, y, x; and checks on how they are read.

Each format's library is imported where it is used, so that a machine without one skips only its tests.
"""

import bz2
import gzip
import io

import numpy as np
import pytest

from support.accuracy import assert_near

NRRD_TYPES = {"float32": "float", "float64": "double"}


def voxels(shape=(5, 6, 7), dtype="f4"):
    """Seeded values over most of an integer type's range, so that a wrong sign or byte order shows."""
    dtype, rng = np.dtype(dtype), np.random.default_rng(1)
    if dtype.kind == "f":
        return rng.standard_normal(shape).astype(dtype)
    native = dtype.newbyteorder("=")
    return rng.integers(np.iinfo(native).min, np.iinfo(native).max, shape, native).astype(dtype)


def convert(daemon, file, **parameters):
    """The reply of a job that changes no voxel."""
    return daemon.post("filter", file, bfactor=0, **parameters)


def spacing_of(reply):
    return [reply.info[name] for name in ("dx", "dy", "dz")]


def assert_reads(daemon, file, expected, spacing=None, unit=None, known=None, **parameters):
    """`known` has the letters of the axes whose spacing the header gives."""
    reply = convert(daemon, file, format="npy", **parameters)
    assert_near(reply.array, expected)
    if spacing is not None:
        assert spacing_of(reply) == pytest.approx(spacing, rel=1e-6)
    if unit is not None:
        assert reply.info["unit"] == unit
    if known is not None:
        assert reply.info["spacing_known"] == [axis in known for axis in "xyz"]
    return reply


def nifti_file(array, affine=None, version=1, order="<", gap=b"", **fields):
    """`fields` go into the header unchecked, and `gap` between it and the voxels."""
    nibabel = pytest.importorskip("nibabel")
    header = (nibabel.Nifti1Header, nibabel.Nifti2Header)[version - 1](endianness=order)
    header.set_data_shape(array.shape[::-1])
    header.set_data_dtype(array.dtype)
    if affine is not None:
        header.set_qform(affine, code=0)
        header.set_sform(affine, code=2)
    header["vox_offset"] = header.single_vox_offset + len(gap)
    for name, value in fields.items():
        header[name] = value
    extension_flag = bytes([bool(gap), 0, 0, 0])
    return header.binaryblock + extension_flag + gap + array.astype(header.get_data_dtype()).tobytes()


def mrc_file(array, extended=b"", **fields):
    """In the array's byte order, with voxels of 1 A. `fields` go into the header unchecked."""
    mrcfile = pytest.importorskip("mrcfile")
    big = array.dtype.byteorder == ">"
    header = np.zeros((), mrcfile.dtypes.HEADER_DTYPE.newbyteorder(">" if big else "<"))
    nz, ny, nx = array.shape[-3:]
    usual = {"nx": nx, "ny": ny, "nz": array.size // (nx * ny), "mx": nx, "my": ny, "mz": nz}
    usual |= {"mode": mrcfile.utils.mode_from_dtype(array.dtype), "ispg": 401 if array.ndim == 4 else 1}
    usual |= {"cella": (nx, ny, nz), "cellb": (90, 90, 90), "mapc": 1, "mapr": 2, "maps": 3}
    usual |= {"nsymbt": len(extended), "map": b"MAP ", "machst": (17, 17, 0, 0) if big else (68, 68, 0, 0)}
    for name, value in (usual | fields).items():
        header[name] = value
    return header.tobytes() + extended + array.tobytes()


def nrrd_file(array, fields=None, encoding="raw", skipped=b"", line_end="\n"):
    """`fields` add to the header or replace its lines; None leaves one out. `skipped` follows the header."""
    usual = {
        "type": NRRD_TYPES.get(array.dtype.name, array.dtype.name),
        "dimension": array.ndim,
        "sizes": " ".join(map(str, array.shape[::-1])),
        "endian": "big" if array.dtype.byteorder == ">" else "little",
        "encoding": encoding,
    }
    lines = [f"{name}: {value}" for name, value in (usual | (fields or {})).items() if value is not None]
    data = array.tobytes()
    if encoding == "gzip":
        data = gzip.compress(data, mtime=0)
    elif encoding == "bzip2":
        data = bz2.compress(data)
    elif encoding == "ascii":
        data = line_end.join(" ".join(map(str, row)) for row in array.reshape(-1, array.shape[-1])).encode()
    return line_end.join(["NRRD0005", "# a comment", *lines, "", ""]).encode() + skipped + data


def mgh_file(array, affine=None, **fields):
    image = pytest.importorskip("nibabel").MGHImage(array.T, np.eye(4) if affine is None else affine)
    for name, value in fields.items():
        image.header[name] = value
    return image.to_bytes()


def metaimage_file(array, data=None, **fields):
    """Of int16 or float32. `fields` add to the header or replace its lines; `data` replaces the voxels."""
    header = {"NDims": array.ndim, "DimSize": " ".join(map(str, array.shape[::-1]))}
    header |= {"ElementType": "MET_FLOAT" if array.dtype.kind == "f" else "MET_SHORT"} | fields
    header.setdefault("ElementDataFile", "LOCAL")
    text = "".join(f"{name} = {value}\n" for name, value in header.items())
    return text.encode() + (data or array.tobytes())


def tiff_file(array, **options):
    """The options are those of tifffile.imwrite."""
    file = io.BytesIO()
    pytest.importorskip("tifffile").imwrite(file, array, **{"photometric": "minisblack"} | options)
    return file.getvalue()


def ome_xml(attributes, content="<TiffData/>"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">'
        f'<Image ID="Image:0"><Pixels ID="Pixels:0" {attributes}>{content}</Pixels></Image></OME>'
    )
