"""MRC and CCP4, against mrcfile."""

import gzip
import io
import itertools

import numpy as np
import pytest

from format_files import assert_reads, convert, mrc_file, spacing_of, voxels
from support.accuracy import assert_near, assert_right

mrcfile = pytest.importorskip("mrcfile")

IMOD_STAMP = 1146047817
AXIS_ORDERS = list(itertools.permutations([1, 2, 3]))


@pytest.fixture
def opened(tmp_path):
    """The header, the voxels and the voxel size of a reply that passes mrcfile's validator."""

    def open_reply(reply):
        path, complaints = tmp_path / "result.mrc", io.StringIO()
        path.write_bytes(reply.ok().body)
        assert mrcfile.validate(path, complaints), complaints.getvalue()
        with mrcfile.open(path) as file:
            return file.header, file.data, file.voxel_size.tolist()

    return open_reply


def fields_of(header, *names):
    return [header[name].tolist() for name in names]


@pytest.mark.parametrize(("code", "order"), list(itertools.product(["i1", "i2", "f4", "u2", "f2"], "<>")))
def test_every_mode_in_both_byte_orders(daemon, code, order):
    volume = voxels(dtype=order + code)
    assert_reads(daemon, mrc_file(volume, cella=(14, 18, 20)), volume, [2, 3, 4], "angstrom", known="xyz")


def from_imod(file, flags):
    return file[:152] + np.array([IMOD_STAMP, flags], "<i4").tobytes() + file[160:]


@pytest.mark.parametrize(
    ("flags", "fields", "code", "shift"),
    [
        (None, {}, "i1", 0),
        (None, {"map": b""}, "u1", 0),
        (None, {"dmin": 3, "dmax": 249}, "u1", 0),
        (None, {"dmin": 255, "dmax": 200}, "i1", 0),
        (None, {"dmin": -5, "dmax": 100, "map": b""}, "i1", 0),
        (1, {}, "i1", 128),
        (1, {"dmin": -128, "dmax": -127}, "i1", 128),
        (1, {"dmin": 0, "dmax": 255}, "u1", 0),
        (8, {}, "u1", 0),
        (8, {"dmin": -128, "dmax": 127}, "i1", 0),
    ],
)
def test_bytes_are_read_by_their_range_or_as_their_writer_shows_them(daemon, flags, fields, code, shift):
    volume = voxels(dtype="i1")
    file = mrc_file(volume, **fields)
    assert_reads(daemon, file if flags is None else from_imod(file, flags), volume.view(code) + float(shift))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("nx", [1, 7, 8])
def test_4_bit_rows_start_on_a_byte(daemon, nx, pack):
    volume = voxels((5, 6, nx), "u1") & 15
    padded = np.pad(volume, [(0, 0), (0, 0), (0, nx % 2)])
    pairs = (padded[..., ::2] | padded[..., 1::2] << 4).view("i1")
    assert_reads(daemon, pack(mrc_file(pairs, mode=101, nx=nx)), volume)
    assert_reads(daemon, pack(mrc_file(pairs, mode=101, nx=nx, ispg=0, mz=1)), volume)
    assert_reads(daemon, pack(from_imod(mrc_file(pairs), 16)), padded, [1, 1, 1])


@pytest.mark.parametrize(("flags", "origin"), [(0, (-1, -2, -3)), (4, (1, 2, 3))])
def test_origin_of_older_imod_gets_the_standard_sign(daemon, opened, flags, origin):
    header, _, _ = opened(convert(daemon, from_imod(mrc_file(voxels(), origin=(1, 2, 3)), flags)))
    assert header.origin.tolist() == origin


@pytest.mark.parametrize("origin", [(0, 0, 0), (1e30, 0, 0), (np.nan, 1, 1)])
def test_crop_far_out_in_its_cell_gets_an_origin(daemon, opened, origin):
    file = mrc_file(voxels(), mx=400, cella=(800, 12, 10), nxstart=300, origin=origin)
    assert fields_of(opened(convert(daemon, file))[0], "nxstart", "origin") == [300, (600, 0, 0)]


def test_unknown_spacing_stays_unknown(daemon, opened):
    for file in (mrc_file(voxels(), cella=(0, 0, 0)), voxels()):
        assert opened(convert(daemon, file, format="mrc"))[2] == (0, 0, 0)


@pytest.mark.parametrize("fields", [{"cella": (28, 24, 0)}, {"cella": (28, 24, 9), "mz": 0}])
def test_missing_z_alone_is_the_pixel_size(daemon, opened, fields):
    assert_reads(daemon, mrc_file(voxels(), **fields), voxels(), [4, 4, 4], "angstrom", known="xy")
    assert opened(convert(daemon, mrc_file(voxels(), **fields)))[2] == (4, 4, 4)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("fields", [{"machst": 0}, {"machst": (68, 65, 0, 0)}, {"machst": 0, "map": b""}])
def test_byte_order_and_format_are_told_without_stamp_or_magic(daemon, order, fields):
    assert_reads(daemon, mrc_file(voxels(dtype=order + "f4"), **fields), voxels())


@pytest.mark.parametrize("axes", AXIS_ORDERS)
def test_axis_order_decides_the_spacing_and_comes_back(daemon, opened, axes):
    placement = dict(zip(["mapc", "mapr", "maps"], axes, strict=True))
    placement |= {"nxstart": -3, "nystart": 4, "nzstart": 9, "origin": (1.5, 2.5, -3.5)}
    reply = convert(daemon, mrc_file(voxels(), mx=10, my=20, mz=40, cella=(20, 60, 160), **placement))
    header, data, voxel_size = opened(reply)
    assert spacing_of(reply) == [[2, 3, 4][axis - 1] for axis in axes]
    assert voxel_size == (2, 3, 4)
    assert fields_of(header, *placement) == list(placement.values())
    assert fields_of(header, "mx", "my", "mz") == [[7, 6, 5][axes.index(axis)] for axis in (1, 2, 3)]
    assert_near(data, voxels())


@pytest.mark.parametrize("axes", AXIS_ORDERS)
def test_skewed_cell(daemon, opened, axes):
    angles, sizes = (80, 105, 120), np.array([1.5, 2, 2.5])
    alpha, beta, gamma = np.cos(np.radians(angles))
    metric = np.array([[1, gamma, beta], [gamma, 1, alpha], [beta, alpha, 1]]) * np.outer(sizes, sizes)
    steps = np.linalg.cholesky(metric).T[:, np.subtract(axes, 1)]
    placement = dict(zip(["mapc", "mapr", "maps"], axes, strict=True))
    file = mrc_file(voxels(), cella=tuple(sizes * [7, 6, 5]), cellb=angles, **placement)
    header, data, voxel_size = opened(daemon.post("riesz", file))
    assert_right(data, "riesz", voxels(), steps=steps)
    assert header.cellb.tolist() == pytest.approx(angles)
    assert voxel_size == pytest.approx(sizes)


def test_starts_place_the_map_where_the_origin_is_zero(daemon):
    file = mrc_file(voxels(), cella=(14, 18, 20), mapc=3, mapr=1, maps=2, nxstart=1, nystart=10, nzstart=100)
    assert b"space origin: (20,300,4)\n" in convert(daemon, file, format="nrrd").ok().body


def test_extended_header_is_skipped_and_labels_are_not_kept(daemon):
    file = mrc_file(voxels(), extended=b"Jane Doe" * 9001, nlabl=1, label=b"Jane Doe")
    assert_reads(daemon, file, voxels())
    assert b"Jane" not in convert(daemon, file).ok().body


def test_space_group_zero_is_a_volume(daemon, opened):
    header, data, _ = opened(daemon.post("riesz", mrc_file(voxels(), ispg=0), outputs="z"))
    assert header.ispg == 1
    assert_right(data, "riesz", voxels(), outputs="z")


@pytest.mark.parametrize(
    "fields",
    [{"cella": (0, 0, 0)}, {"cella": (-70, -60, 0)}, {"mx": 0, "my": 0, "mz": 0, "cellb": (0, 0, 0)}],
)
def test_cell_without_a_size_leaves_the_spacing_unknown(daemon, fields):
    assert_reads(daemon, mrc_file(voxels(), **fields), voxels(), [1, 1, 1], "unknown", known="")


def test_volume_stack_is_frames_and_gives_a_stack(daemon, opened):
    frames = voxels((2, 5, 6, 7))
    header, data, voxel_size = opened(daemon.post("riesz", mrc_file(frames, cella=(14, 18, 20))))
    assert fields_of(header, "ispg", "nz", "mz") == [401, 30, 5]
    assert voxel_size == (2, 3, 4)
    assert_right(data.reshape(3, 2, 5, 6, 7), "riesz", frames, dx=2, dy=3, dz=4)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("shape", [(1, 1, 3), (5, 6, 7), (70, 65, 61)])
def test_statistics_are_the_results(daemon, tmp_path, shape, dtype):
    (tmp_path / "result.mrc").write_bytes(
        convert(daemon, voxels(shape) - 300, format="mrc", dtype=dtype).ok().body
    )
    with mrcfile.open(tmp_path / "result.mrc") as file:
        assert file.data.dtype == dtype
        data = file.data.astype("f8")
        expected = [data.min(), data.max(), data.mean(), data.std()]
        assert fields_of(file.header, "dmin", "dmax", "dmean", "rms") == pytest.approx(expected, rel=1e-6)


def test_spectrum_is_mode_4(daemon, opened):
    header, data, _ = opened(daemon.post("normalize", mrc_file(voxels()), by="none"))
    assert header.mode == 4
    assert_near(data, np.fft.fftshift(np.fft.fftn(voxels().astype("f8"))))


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"mode": 4}, 422, "complex"),
        ({"mode": 7}, 422, "mode 7"),
        ({"ny": 0}, 422, "size of 0"),
        ({"nsymbt": -4}, 422, "NSYMBT"),
        ({"nsymbt": 4}, 422, "cut short"),
        ({"ispg": 401, "mz": 2}, 422, "multiple"),
        ({"nx": 1 << 30}, 413, "axis x"),
    ],
)
def test_unusable_header_is_refused_with_its_cause(daemon, fields, status, cause):
    convert(daemon, mrc_file(voxels(), **fields)).problem(status, cause)
