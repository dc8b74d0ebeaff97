"""Reading NRRD."""

import bz2
import gzip
import itertools

import numpy as np
import pytest

from format_files import assert_reads, convert, nrrd_file, voxels

DIRECTIONS = ["(0,0.5,0)", "(-2,0,0)", "(0,0,3)"]
SPACING = [0.5, 2, 3]
ENCODINGS = ["raw", "gzip", "ascii"]


@pytest.mark.parametrize(
    ("code", "encoding"),
    list(itertools.product(["u1", "i1", ">u2", "<i2", "<u4", ">i4", ">u8", "<i8", ">f4", "<f8"], ENCODINGS)),
)
def test_every_type_and_encoding(daemon, code, encoding):
    assert_reads(daemon, nrrd_file(voxels(dtype=code), encoding=encoding), voxels(dtype=code))


@pytest.mark.parametrize(
    ("name", "code"), [("unsigned short int", "u2"), ("signed char", "i1"), ("long long", "i8")]
)
def test_c_names_of_types(daemon, name, code):
    assert_reads(daemon, nrrd_file(voxels(dtype=code), {"type": name}), voxels(dtype=code))


@pytest.mark.parametrize(
    ("fields", "spacing", "unit"),
    [
        ({"space": "LPS", "space directions": " ".join(DIRECTIONS)}, SPACING, "unknown"),
        (
            {"space directions": "( 0.5, 0, 0 )  (0, 2, 0)\t(0,0,3e0)", "space units": '"µm" "µm" "µm"'},
            SPACING,
            "um",
        ),
        ({"spacings": "0.5 -2 3", "units": '"mm" "mm" "mm"'}, SPACING, "mm"),
        ({"spacings": "0.5 2 0.003", "units": '"microns" "um" "mm"'}, SPACING, "um"),
        ({"spacings": "0.5 2 NaN"}, [0.5, 2, 1], "unknown"),
        ({"content": "spacings: 9 9 9", "spacings:=9 9 9 or": "so"}, [1, 1, 1], "unknown"),
    ],
)
def test_spacing_and_unit(daemon, fields, spacing, unit):
    assert_reads(daemon, nrrd_file(voxels(), fields), voxels(), spacing, unit)


def test_image_in_a_plane(daemon):
    file = nrrd_file(
        voxels((6, 7)), {"space dimension": 2, "space directions": "(0,2) (3,0)", "space origin": "(1,2)"}
    )
    assert_reads(daemon, file, voxels((6, 7))[None], [2, 3, 1], known="xy")


@pytest.mark.parametrize("position", range(4))
@pytest.mark.parametrize(
    ("field", "spatial", "other"),
    [
        ("space directions", DIRECTIONS, "none"),
        ("kinds", ["domain"] * 3, "list"),
        ("spacings", ["1"] * 3, "nan"),
    ],
)
def test_axis_that_is_not_in_space_counts_frames(daemon, position, field, spatial, other):
    array = voxels((3, 4, 5, 6))
    file = nrrd_file(array, {field: " ".join([*spatial[:position], other, *spatial[position:]])})
    assert_reads(daemon, file, np.moveaxis(array, 3 - position, 0))


def test_fourth_axis_counts_frames_unless_the_first_is_named(daemon):
    array = voxels((3, 4, 5, 6))
    assert_reads(daemon, nrrd_file(array), array)
    assert_reads(daemon, nrrd_file(array), np.moveaxis(array, -1, 0), frames="first")


def test_time_as_a_fourth_dimension_of_space(daemon):
    directions = "(0.5,0,0,0) (0,2,0,0) (0,0,3,0) (0,0,0,9)"
    file = nrrd_file(voxels((3, 4, 5, 6)), {"space dimension": 4, "space directions": directions})
    assert_reads(daemon, file, voxels((3, 4, 5, 6)), SPACING)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_components_and_time_points_are_both_frames(daemon, encoding):
    array = voxels((2, 4, 5, 6, 3))
    file = nrrd_file(array, {"kinds": "RGB-color space space space time"}, encoding)
    assert_reads(daemon, file, np.moveaxis(array, -1, 1).reshape(6, 4, 5, 6))


@pytest.mark.parametrize(
    ("encoding", "fields", "skipped"),
    [
        ("raw", {"line skip": 2, "byte skip": 3}, b"one\ntwo\r\n123"),
        ("raw", {"byteskip": -1}, b"x" * 100000),
        ("gzip", {"lineskip": 1}, b"one\n"),
        ("ascii", {"line skip": 1, "byte skip": 2}, b"1 2 3\n45"),
    ],
    ids=["lines and bytes", "to the end", "lines before gzip", "in text"],
)
def test_skips(daemon, encoding, fields, skipped):
    assert_reads(daemon, nrrd_file(voxels(), fields, encoding, skipped), voxels())


@pytest.mark.parametrize("skip", [5, -1])
def test_bytes_are_skipped_after_unpacking(daemon, skip):
    header = nrrd_file(voxels(), {"encoding": "gz", "byte skip": skip})[: -voxels().nbytes]
    assert_reads(daemon, header + gzip.compress(b"12345" + voxels().tobytes()), voxels())


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_crlf_letter_case_and_a_byte_order_mark(daemon, encoding):
    volume = voxels(dtype=">i2")
    fields = dict.fromkeys(["type", "endian", "encoding"]) | {"TYPE": "Short", "Endian": "BIG "}
    fields |= {"Encoding": encoding.upper(), "Space Directions": " ".join(DIRECTIONS)}
    file = nrrd_file(volume, fields, encoding, line_end="\r\n")
    assert_reads(daemon, file, volume, SPACING)
    assert_reads(daemon, "\ufeff".encode() + file, volume, SPACING)


def test_long_text_is_read_in_parts(daemon):
    volume = voxels((40, 41, 43), "f8") * 10.0 ** np.arange(-42, 1)
    assert_reads(daemon, nrrd_file(volume, encoding="ascii"), volume)


def test_numbers_in_every_form(daemon):
    header = nrrd_file(np.zeros(8), encoding="ascii").partition(b"\n\n")[0]
    file = header + b"\n\n 1,-2.\t.5\r\n+4 1E1, 0.1234567890123456789 -007 nan\n"
    assert_reads(daemon, file, [[[1, -2, 0.5, 4, 10, 0.1234567890123456789, -7, 0]]], nonfinite="zero")
    convert(daemon, file.replace(b"+4", b"4x")).problem(422, '"4x"', "not a number")
    convert(daemon, file.replace(b".5", b"0,5")).problem(422, "commas")


@pytest.mark.parametrize("name", ["data file", "DataFile"])
def test_detached_data_is_never_opened(daemon, tmp_path, name):
    (tmp_path / "voxels").write_bytes(voxels().tobytes())
    header = nrrd_file(voxels(), {name: tmp_path / "voxels"}).partition(b"\n\n")[0]
    for ending in (b"", b"\n", b"\n\n"):
        convert(daemon, header + ending).problem(422, "data file", "unu save")


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"type": "block"}, 422, "type: block"),
        ({"type": None}, 422, "no `type`"),
        ({"encoding": "bzip2"}, 422, "bzip2"),
        ({"encoding": "zstd"}, 415, "zstd"),
        ({"endian": None}, 422, "endian"),
        ({"sizes": None}, 422, "no `sizes`"),
        ({"sizes": "7 6"}, 422, "sizes"),
        ({"sizes": "7 -6 5"}, 422, "sizes"),
        ({"sizes": "7 0 5"}, 422, "size of 0"),
        ({"sizes": "7 6 99999999999999999999999"}, 413, "axis z"),
        ({"sizes": "9000 9000 9000", "encoding": "gzip"}, 422, "cut short"),
        ({"sizes": "9000 9000 9000", "encoding": "ascii"}, 422, "cut short"),
        ({"dimension": 17}, 422, "dimension"),
        ({"spacings": "0,5 0,5 2"}, 422, "0,5"),
        ({"space directions": "(1,0,0) (0,1,0) (1,1,0)"}, 422, "one plane"),
        ({"Type": "float"}, 422, "twice"),
        ({"line skip": 10**15}, 422, "cut short"),
    ],
)
def test_unusable_header_is_refused_with_its_cause(daemon, fields, status, cause):
    convert(daemon, nrrd_file(voxels(), fields)).problem(status, cause)


def test_bzip2_in_several_streams_and_with_skipped_bytes(daemon):
    volume = voxels((40, 80, 80))
    head = nrrd_file(volume, {"encoding": "bz2", "byte skip": -1})[: -volume.nbytes]
    data = b"skipped" + volume.tobytes()
    file = head + bz2.compress(data[:999]) + bz2.compress(data[999:])
    assert_reads(daemon, file, volume)
    assert b"encoding: gzip" in convert(daemon, file).ok().body


def test_bzip2_is_checked_and_bounded(daemon, start_daemon):
    file = nrrd_file(voxels(), encoding="bzip2")
    convert(daemon, file[:-5]).problem(422, "bzip2", "cut short")
    convert(daemon, file[:-4] + bytes(4)).problem(422, "bzip2", "damaged")
    zeros = bz2.compress(bytes(1 << 20)) * 200
    convert(daemon, file + zeros).problem(422, "far more data")
    small = start_daemon(memory_bytes="64M")
    for fields in ({"sizes": "1000 1000 50"}, {"byte skip": -1}):
        convert(small, nrrd_file(voxels(), fields, "bzip2") + zeros).problem(413, "bytes")


@pytest.mark.parametrize("centers", [None, "node node node", "cell node ???"])
@pytest.mark.parametrize("extent", [{"spacings": "0.5 2 3"}, {"axis maxs": "24 -5 90"}])
def test_axis_mins_place_the_volume_as_in_itk(daemon, tmp_path, extent, centers):
    sitk = pytest.importorskip("SimpleITK")
    file = nrrd_file(voxels(), {"axis mins": "10 -20 30", "centers": centers} | extent)
    (tmp_path / "input.nrrd").write_bytes(file)
    (tmp_path / "result.nrrd").write_bytes(convert(daemon, file).ok().body)
    before, after = (sitk.ReadImage(tmp_path / name) for name in ("input.nrrd", "result.nrrd"))
    assert after.GetOrigin() == pytest.approx(before.GetOrigin()) and after.GetOrigin()[0] >= 10


def test_axis_mins_and_maxs_give_the_spacing(daemon):
    fields = {"axis mins": "10 -20 30", "axis maxs": "24 -5 90", "centerings": "cell node ???"}
    assert_reads(daemon, nrrd_file(voxels(), fields), voxels(), [14 / 7, 15 / 5, 60 / 5], known="xyz")
