"""What holds for every format: gzip, cut and padded files, and the advice for files that are not read."""

import gzip
import io
import json
import lzma
import zipfile
import zlib

import numpy as np
import pytest

from format_files import (
    assert_reads,
    convert,
    metaimage_file,
    mgh_file,
    mrc_file,
    nifti_file,
    nrrd_file,
    tiff_file,
    voxels,
)
from support.client import npy_bytes

WRITERS = {"npy": npy_bytes, "nii": nifti_file, "mrc": mrc_file, "nrrd": nrrd_file, "tiff": tiff_file}
WRITERS |= {"mgh": mgh_file, "mha": metaimage_file}


@pytest.fixture(params=WRITERS)
def file(request):
    return WRITERS[request.param](voxels())


def zip_of(name):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(name, "content")
    return archive.getvalue()


def test_gzip_in_several_members_with_names_and_trailing_zeros(daemon, file):
    named = io.BytesIO()
    with gzip.GzipFile("scan", "wb", fileobj=named) as writer:
        writer.write(file[3:500])
    packed = gzip.compress(file[:3]) + named.getvalue() + gzip.compress(b"") + gzip.compress(file[500:])
    assert_reads(daemon, packed, voxels())
    assert_reads(daemon, packed + bytes(70000), voxels())


def test_gzipped_input_gives_the_same_file_in_one_member(daemon, file):
    unpacker = zlib.decompressobj(wbits=31)
    assert unpacker.decompress(convert(daemon, gzip.compress(file)).ok().body) == convert(daemon, file).body
    assert unpacker.eof and not unpacker.unused_data


def test_damaged_gzip_is_refused(daemon, file):
    packed = gzip.compress(file)
    for at in (len(packed) // 2, -6, -2):
        damaged = bytearray(packed)
        damaged[at] ^= 0x55
        convert(daemon, damaged).problem(422, "gzip")
    for size in (5, 100, len(packed) - 8, len(packed) - 1):
        convert(daemon, packed[:size]).problem(422, "cut short")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_cut_file_is_refused_and_the_next_is_served(daemon, file, pack):
    for size in (300, len(file) // 2, len(file) - 40):
        convert(daemon, pack(file[:size])).problem(422, "cut short")
    assert_reads(daemon, pack(file), voxels())


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", ["npy", "nii", "mrc", "nrrd"])
def test_padding_is_ignored_but_not_far_more_data(daemon, name, pack):
    assert_reads(daemon, pack(WRITERS[name](voxels()) + b"\xff" * 4096), voxels())
    convert(daemon, pack(WRITERS[name](voxels()) + bytes(100000))).problem(422, "far more data")


def test_small_gzip_that_promises_a_huge_volume_is_refused(daemon):
    file = nifti_file(voxels(), dim=[3, 2000, 2000, 2000, 1, 1, 1, 1])
    convert(daemon, gzip.compress(file)).problem(422, "cut short")


@pytest.mark.parametrize("name", ["tiff", "nii"])
def test_gzip_is_not_unpacked_past_the_memory_limit_to_find_the_voxels(start_daemon, name):
    file = tiff_file(voxels()) if name == "tiff" else nifti_file(voxels(), vox_offset=1 << 27)
    packed = gzip.compress(file) + gzip.compress(bytes(1 << 20)) * 200
    convert(start_daemon(memory_bytes="64M"), packed).problem(413, "bytes")


@pytest.mark.parametrize("level", [1, 6])
def test_large_gzip_on_many_threads(start_daemon, level):
    daemon = start_daemon(threads=8)
    volume = (voxels((100, 128, 128)) * 40).astype("i2")
    volume[:, :40] = 0
    packed = bytearray(gzip.compress(npy_bytes(volume), level))
    assert gzip.decompress(convert(daemon, packed).ok().body) == convert(daemon, volume).body
    packed[len(packed) // 3] ^= 1
    convert(daemon, packed).problem(422, "gzip")


def test_curl_d_is_named_when_its_bytes_are_missing(daemon, file):
    reply = convert(daemon, file.translate(None, b"\0\r\n"))
    assert reply.status in (415, 422)
    reply.problem(reply.status, "curl -d", "curl -T")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("foreign", "words"),
    [
        (bytes(128) + b"DICM" + bytes(900), ["DICOM", "dcm2niix"]),
        (b"\x89HDF\r\n\x1a\n" + bytes(900), ["HDF5", "h5py"]),
        (json.dumps({"chunks": [4], "zarr_format": 2}).encode(), ["Zarr", "numpy.save"]),
        (zip_of(".zarray"), ["Zarr", "numpy.save"]),
        (zip_of("slices/1.dcm"), ["zip", "unzip"]),
        (zip_of("arr_0.npy"), [".npz", "numpy.load"]),
        ((348).to_bytes(4, "big") + bytes(344), [".hdr", "nib-convert"]),
        (voxels(dtype="i2").tobytes(), [".img", "nib-convert", "nx, ny, nz"]),
        (bytes(4000), [".img", "NIfTI, MRC, NRRD, TIFF"]),
        (b"\x89PNG\r\n\x1a\n" + bytes(90), ["PNG", "TIFF"]),
        (b"BZh91AY&SY" + bytes(90), ["bzip2", "unpack"]),
        (lzma.compress(bytes(90)), ["xz", "unpack"]),
        (lzma.compress(bytes(90), lzma.FORMAT_ALONE), ["lzma", "unpack"]),
        (zlib.compress(bytes(90)), ["zlib", "unpack"]),
        (b"\x28\xb5\x2f\xfd" + bytes(90), ["zstd", "unpack"]),
        (b"\x04\x22\x4d\x18" + bytes(90), ["lz4", "unpack"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_foreign_file_is_named_with_a_way_to_convert_it(daemon, foreign, words, pack):
    convert(daemon, pack(foreign)).problem(415, *words)


def test_file_name_in_place_of_the_file_asks_for_the_at_sign(daemon):
    assert (
        ".img"
        not in convert(daemon, b"scans/t1.nii").problem(415, "'scans/t1.nii'", "volume=@FILE")["detail"]
    )


def test_numpy_savez_is_told_from_other_zips(daemon):
    archive = io.BytesIO()
    np.savez_compressed(archive, volume=voxels())
    convert(daemon, archive.getvalue()).problem(415, ".npz")


@pytest.mark.parametrize("body", [b"nx=8&ny=8&nz=8", b'{"nx": 8}'])
def test_parameters_in_place_of_the_file_are_sent_to_the_query(daemon, body):
    daemon.post("grid", body).problem(415, "parameters go in the query")
