"""npy and raw bodies."""

import io
import itertools

import numpy as np
import pytest

from format_files import assert_reads, convert, voxels
from support.accuracy import assert_near
from support.client import npy_bytes

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def npy_with_header(dictionary, data=b""):
    return b"\x93NUMPY\x01\x00" + len(dictionary).to_bytes(2, "little") + dictionary.encode() + data


def npy_of_shape(shape, data=b""):
    return npy_with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}", data)


@pytest.mark.parametrize(("code", "order", "layout"), list(itertools.product(TYPES, "<>", "CF")))
def test_every_real_type_in_both_byte_orders_and_layouts(daemon, code, order, layout):
    volume = np.asarray(voxels(dtype=order + code), order=layout)
    assert_reads(daemon, volume, volume, [1, 1, 1], "unknown", known="")


def test_booleans_are_zeros_and_ones(daemon):
    assert_reads(daemon, voxels() > 0, voxels() > 0)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version(daemon, version):
    file = io.BytesIO()
    np.lib.format.write_array(file, voxels(), version)
    assert_reads(daemon, file.getvalue(), voxels())


def test_header_of_another_writer(daemon):
    dictionary = '{"shape":(5L,6L,7L),"fortran_order":False,"descr":"<f4"}\n'
    assert_reads(daemon, npy_with_header(dictionary, voxels().tobytes()), voxels())


@pytest.mark.parametrize(
    ("stored", "seen"),
    [((7,), (1, 1, 7)), ((6, 7), (1, 6, 7)), ((1, 5, 6, 7), (5, 6, 7)), ((1, 5, 1, 6, 7, 1), (5, 6, 7))],
)
def test_missing_axes_are_added_and_extra_ones_dropped(daemon, stored, seen):
    assert_reads(daemon, voxels(stored), voxels(stored).reshape(seen))


@pytest.mark.parametrize("layout", "CF")
def test_frames_lie_on_the_axis_that_is_named(daemon, layout):
    array = np.asarray(voxels((3, 4, 5, 6)), order=layout)
    assert_reads(daemon, array, array, frames="first")
    assert_reads(daemon, array, np.moveaxis(array, -1, 0), frames="last")
    convert(daemon, array).problem(422, "frames=first", "frames=last")


@pytest.mark.parametrize(
    ("file", "status", "cause"),
    [
        (npy_bytes(voxels().astype("c8")), 422, "complex"),
        (npy_bytes(np.array([{}, None])), 422, "objects"),
        (npy_bytes(np.zeros(3, "f4,i2")), 422, "structured"),
        (npy_bytes(np.array(["a"])), 422, "U1"),
        (npy_bytes(np.zeros((4, 0, 3))), 422, "size of 0"),
        (npy_bytes(np.zeros((2,) * 5)), 422, "5 axes"),
        (npy_bytes(np.float32(1)), 422, "0 axes"),
        (npy_of_shape((4, -4, 4)), 422, "shape"),
        (npy_of_shape((1 << 24,) * 3), 413, "overflows"),
        (npy_of_shape((1, 1, 1 << 70)), 413, "axis x"),
        (npy_of_shape((4096,) * 3, bytes(64)), 422, "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_array_is_refused_with_its_cause(daemon, file, status, cause):
    convert(daemon, file).problem(status, cause)
    assert_reads(daemon, voxels(), voxels())


@pytest.mark.parametrize(("code", "endian"), list(itertools.product(TYPES, ["little", "big"])))
def test_raw_of_every_type(daemon, code, endian):
    volume = voxels(dtype={"little": "<", "big": ">"}[endian] + code)
    assert_reads(
        daemon, volume.tobytes(), volume, nx=7, ny=6, nz=5, input_dtype=volume.dtype.name, endian=endian
    )


def test_raw_comes_back_raw(daemon):
    reply = convert(daemon, voxels().tobytes(), nx=7, ny=6, nz=5).ok()
    assert_near(np.frombuffer(reply.body, "<f4"), voxels().ravel())


@pytest.mark.parametrize("size", [836, 844])
def test_raw_length_must_agree(daemon, size):
    convert(daemon, bytes(size), nx=7, ny=6, nz=5).problem(422, "840", str(size))


def test_raw_sizes_on_a_file_with_a_header_say_so(daemon):
    convert(daemon, voxels(), nx=7, ny=6, nz=5).problem(422, "header", "leave them out")
