"""MRC and CCP4, against mrcfile."""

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


@pytest.mark.parametrize(
    ("stamp", "flags", "code"), [(0, 0, "i1"), (IMOD_STAMP, 1, "i1"), (IMOD_STAMP, 8, "u1")]
)
def test_bytes_are_signed_unless_imod_says_otherwise(daemon, stamp, flags, code):
    volume = voxels(dtype="i1")
    file = bytearray(mrc_file(volume))
    file[152:160] = np.array([stamp, flags], "<i4").tobytes()
    assert_reads(daemon, file, volume.view(code))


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
        ({"mode": 101}, 422, "mode 101"),
        ({"ny": 0}, 422, "size of 0"),
        ({"nsymbt": -4}, 422, "NSYMBT"),
        ({"nsymbt": 4}, 422, "cut short"),
        ({"ispg": 401, "mz": 2}, 422, "multiple"),
        ({"nx": 1 << 30}, 413, "axis x"),
    ],
)
def test_unusable_header_is_refused_with_its_cause(daemon, fields, status, cause):
    convert(daemon, mrc_file(voxels(), **fields)).problem(status, cause)
