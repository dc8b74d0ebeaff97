"""TIFF stacks, against tifffile."""

import io
import itertools
import struct

import numpy as np
import pytest

from format_files import assert_reads, convert, ome_xml, tiff_file, voxels
from support.accuracy import assert_near, assert_right
from tiff_files import HYPERSTACK, HYPERSTACK_FRAMES, STACK, described, page_by_page

tifffile = pytest.importorskip("tifffile")


def patched(file, **values):
    stream = io.BytesIO(file)
    with tifffile.TiffFile(stream) as tiff:
        for page in list(tiff.pages):
            for name, value in values.items():
                page.tags[name].overwrite(value, dtype=4)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("code", "order", "compression"),
    list(
        itertools.product(
            ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"], "<>", [None, "zlib"]
        )
    ),
)
def test_every_type_in_both_byte_orders(daemon, code, order, compression):
    volume = voxels(dtype=code)
    assert_reads(
        daemon,
        tiff_file(volume, byteorder=order, compression=compression),
        volume,
        [1, 1, 1],
        "unknown",
        known="",
    )


@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "packbits", "zstd", "lzma"])
@pytest.mark.parametrize("storage", [{"rowsperstrip": 7}, {"tile": (16, 16), "bigtiff": True}], ids=str)
def test_strips_and_tiles_in_the_common_compressions(daemon, compression, storage):
    pytest.importorskip("imagecodecs")
    assert_reads(daemon, tiff_file(STACK, compression=compression, **storage), STACK)


@pytest.mark.parametrize("code", ["u2", "f4"])
def test_predictors(daemon, code):
    pytest.importorskip("imagecodecs")
    assert_reads(daemon, tiff_file(voxels(dtype=code), compression="lzw", predictor=True), voxels(dtype=code))


@pytest.mark.parametrize("bits", [1, 4, 12])
def test_packed_bits(daemon, bits):
    pytest.importorskip("imagecodecs")
    volume = (STACK >> 16 - bits).astype({1: bool, 4: "u1", 12: "u2"}[bits])
    assert_reads(daemon, tiff_file(volume, bitspersample=bits, rowsperstrip=7), volume)


def test_jpeg_in_colour(daemon):
    pytest.importorskip("imagecodecs")
    picture = np.moveaxis(np.indices((1, 40, 50))[:, 0] * 4 + 20, 0, -1).astype("u1")
    file = tiff_file(picture, photometric="rgb", compression="jpeg")
    frames = convert(daemon, file, format="npy").array
    assert_near(frames[:, 0], np.moveaxis(picture, -1, 0), bound=0.03)


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"tile": (16, 16)}], ids=str)
def test_colours_are_frames(daemon, options):
    planes = voxels((5, 3, 20, 37), "u1")
    for array, planar in [(planes, "separate"), (np.moveaxis(planes, 1, -1), "contig")]:
        file = tiff_file(array, photometric="rgb", planarconfig=planar, **options)
        assert_reads(daemon, file, planes.swapaxes(0, 1))


def test_pages_between_their_directories_with_thumbnails(daemon):
    pages = [entry for page in STACK for entry in [(page, {}), (page[::4, ::4], {"subfiletype": 1})]]
    assert_reads(daemon, page_by_page(pages, byteorder=">"), STACK)


def test_pages_in_different_compressions(daemon):
    pages = [(page, {"compression": "zlib" if z % 2 else None}) for z, page in enumerate(STACK)]
    assert_reads(daemon, page_by_page(pages, byteorder=">"), STACK)


@pytest.mark.parametrize("options", [{}, {"truncate": True}, {"compression": "zlib"}], ids=str)
def test_imagej_hyperstack(daemon, options):
    metadata = {"axes": "TZCYX", "spacing": 3, "unit": "microns"}
    file = tiff_file(HYPERSTACK, imagej=True, resolution=(2, 0.5), metadata=metadata, **options)
    file = file.replace(b"microns", b"\\u00B5m")  # as ImageJ writes it; only some tifffile versions escape
    assert b"unit=\\u00B5m" in file
    assert_reads(daemon, file, HYPERSTACK_FRAMES, [0.5, 2, 3], "um")


@pytest.mark.parametrize(
    ("lines", "shape"),
    [
        ("images=6", (6, 6, 7)),
        ("images=6\nframes=6", (6, 1, 6, 7)),
        ("images=6\nslices=4", (6, 6, 7)),
        ("", (6, 6, 7)),
    ],
)
def test_imagej_counts(daemon, lines, shape):
    assert_reads(daemon, described(voxels(shape), f"ImageJ=1.54f\n{lines}\n"), voxels(shape))


def test_imagej_unit_per_axis(daemon):
    file = described(STACK, "ImageJ=1.54f\nunit=nm\nzunit=micron\nspacing=0.25\n", resolution=(0.1, 0.1))
    assert_reads(daemon, file, STACK, [10, 10, 250], "nm")


def test_imagej2_scales_overrule_the_resolution_tags(daemon):
    lines = ["SCIFIO=0.43.3", "axes=X,Y,Z,Channel", "lengths=7,6,5,2", "scales=0.15,0.25,0.5,1.0"]
    lines += [
        "units=micrometer,micrometer,micrometer,null",
        "images=10",
        "channels=2",
        "slices=5",
        "unit=micrometer",
    ]
    frames = voxels((2, 5, 6, 7))
    file = described(frames, "\n".join(lines), resolution=(66666, 40000), resolutionunit="centimeter")
    assert_reads(daemon, file, frames, [0.15, 0.25, 0.5], "um")


@pytest.mark.parametrize("axes", ["".join(order) + "YX" for order in itertools.permutations("TZC")])
@pytest.mark.parametrize("ome", [True, False])
def test_ome_and_tifffile_name_the_axes_in_any_order(daemon, axes, ome):
    array = HYPERSTACK.transpose(["TZCYX".index(letter) for letter in axes])
    file = tiff_file(array, ome=ome, metadata={"axes": axes})
    assert_reads(daemon, file, np.moveaxis(array, axes.index("Z"), 2).reshape(6, 5, 6, 7))


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("axes", ["ZYXC", "XYZC", "YCXZ"])
def test_tifffile_array_whose_pages_are_not_xy_planes(daemon, axes, compression):
    array = HYPERSTACK_FRAMES.transpose(["CZYX".index(letter) for letter in axes])
    assert_reads(
        daemon, tiff_file(array, metadata={"axes": axes}, compression=compression), HYPERSTACK_FRAMES
    )


def test_ome_voxel_size_is_in_microns_unless_said(daemon):
    sizes = 'PhysicalSizeX="0.5" PhysicalSizeY="2" PhysicalSizeYUnit="&#181;m"'
    sizes += ' PhysicalSizeZ="300" PhysicalSizeZUnit="nm"'
    assert_reads(daemon, described(STACK, ome_xml(f'SizeZ="5" {sizes}')), STACK, [0.5, 2, 0.3], "um")


def test_ome_says_which_page_is_which_plane(daemon):
    planes = "".join(f'<TiffData IFD="{4 - z}" FirstZ="{z}"/>' for z in range(5))
    assert_reads(daemon, described(STACK, ome_xml('SizeZ="5"', planes)), STACK[::-1])


def test_ome_images_of_one_size_are_frames(daemon):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, ome=True) as writer:
        for stack in HYPERSTACK_FRAMES:
            writer.write(stack, metadata={"axes": "ZYX"})
    assert_reads(daemon, file.getvalue(), HYPERSTACK_FRAMES)


def test_array_of_four_unnamed_axes_needs_frames(daemon):
    file = tiff_file(HYPERSTACK_FRAMES)
    convert(daemon, file).problem(422, "frames=first")
    assert_reads(daemon, file, HYPERSTACK_FRAMES, frames="first")
    assert_reads(daemon, file, HYPERSTACK_FRAMES.swapaxes(0, 1), frames="last")


def test_zeiss_lsm_time_series(daemon):
    info = struct.pack("<2I5i12x3d", 0x400494C, 64, 7, 6, 5, 1, 6, 0.5e-6, 2e-6, 3e-6)
    file = described(HYPERSTACK_FRAMES, None, extratags=[(34412, "B", len(info), info, True)])
    assert_reads(daemon, file, HYPERSTACK_FRAMES, [0.5, 2, 3], "um")


def test_metamorph_stack_in_one_directory(daemon):
    file = tiff_file(STACK[0], metadata=None, extratags=[(33629, "2I", 5, (1, 1) * 5, True)])
    assert file.endswith(STACK[0].tobytes())
    assert_reads(daemon, file + STACK[1:].tobytes(), STACK)


@pytest.mark.parametrize(
    ("dots", "tag_unit", "spacing", "unit"),
    [
        (4, "centimeter", 0.25, "cm"),
        (2, "inch", 0.5, "inch"),
        (72, "inch", 1, "unknown"),
        (4, "none", 0.25, "unknown"),
    ],
)
def test_resolution_tags_count_unless_they_are_a_screens(daemon, dots, tag_unit, spacing, unit):
    file = tiff_file(STACK, resolution=(dots, dots), resolutionunit=tag_unit)
    assert_reads(daemon, file, STACK, [spacing, spacing, 1], unit, known="" if spacing == 1 else "xy")


@pytest.mark.parametrize(
    ("options", "spacing", "unit"),
    [
        ({"resolution": (40000, 20000), "resolutionunit": "centimeter"}, [0.25, 0.5, 0.5], "um"),
        ({"resolution": (2e6, 2e6), "resolutionunit": "centimeter"}, [0.005] * 3, "um"),
        ({"resolution": (2540, 2540), "resolutionunit": "inch"}, [10] * 3, "um"),
        ({"resolution": (1000, 1000), "resolutionunit": "none"}, [0.001] * 3, "unknown"),
        (
            {"resolution": (2e4, 2e4), "imagej": True, "metadata": {"axes": "ZYX", "unit": "cm"}},
            [0.5] * 3,
            "um",
        ),
    ],
    ids=str,
)
def test_voxels_are_cubes_where_a_z_spacing_of_1_would_be_absurd(daemon, options, spacing, unit):
    file = tiff_file(STACK, **options)
    assert_reads(daemon, file, STACK, spacing, unit, known="xy")
    assert_reads(daemon, file, STACK, [*spacing[:2], 2], unit, known="xyz", dz=2)
    assert_reads(daemon, convert(daemon, file).body, STACK, spacing, unit)
    assert_right(daemon.post("riesz", file, format="npy").array, "riesz", STACK, spacing=spacing)


@pytest.mark.parametrize(
    "options",
    [
        {"metadata": None},
        {"imagej": True, "truncate": True},
        {"ome": True},
        {"compression": "zlib", "metadata": None},
    ],
    ids=str,
)
def test_file_cut_anywhere_never_gives_fewer_slices(daemon, options):
    volume = voxels((5, 3, 2), "u1")
    file = tiff_file(volume, **options)
    for size in range(4, len(file), 3):
        reply = convert(daemon, file[:size], format="npy")
        if reply.status == 200:  # only unused bytes are gone
            assert size > len(file) - 32
            assert_near(reply.array, volume)
        else:
            reply.problem(422, "cut short")


@pytest.mark.parametrize(
    ("file", "status", "cause"),
    [
        (tiff_file(voxels().astype("c8")), 422, "complex"),
        (page_by_page([(STACK[0], {}), (STACK[1, 1:], {})]), 422, "page 2"),
        (described(STACK, ome_xml('SizeZ="5" SizeC="2"')), 422, "one of a set"),
        (described(STACK, '<!DOCTYPE OME [<!ENTITY a "5">]><OME/>'), 422, "DOCTYPE"),
        (patched(tiff_file(STACK), Compression=33005), 422, "compression 33005"),
        (patched(tiff_file(STACK), Compression=8), 422, "damaged"),
        (patched(tiff_file(STACK, compression="zlib"), ImageWidth=1 << 20), 422, "cut short"),
        (patched(tiff_file(STACK, compression="zlib"), ImageWidth=1 << 30), 413, "axis x"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_file_is_refused_with_its_cause(daemon, file, status, cause):
    convert(daemon, file).problem(status, cause)


def test_result_is_an_imagej_hyperstack_with_the_inputs_calibration(daemon):
    calibration = {"spacing": 3, "unit": "micron", "finterval": 2.5, "xorigin": 4, "zorigin": -1.5}
    metadata = {"axes": "TZCYX", "Info": "Jane Doe", "min": 3, "max": 9, **calibration}
    body = (
        daemon.post("riesz", tiff_file(HYPERSTACK, imagej=True, resolution=(2, 0.5), metadata=metadata))
        .ok()
        .body
    )
    assert b"Jane" not in body
    with tifffile.TiffFile(io.BytesIO(body)) as tiff:
        series = tiff.series[0]
        assert series.axes == "TZCYX"
        assert series.dataoffset is not None  # ImageJ reads the pixels as one run
        assert tiff.imagej_metadata.items() >= calibration.items()
        assert not {"min", "max"} & tiff.imagej_metadata.keys()
        assert tiff.pages[-1].resolution == (2, 0.5)
        np.testing.assert_array_equal(
            np.ravel([page.asarray() for page in tiff.pages]), series.asarray().ravel()
        )
        components = series.asarray().reshape(2, 5, 3, 3, 6, 7).transpose(2, 0, 3, 1, 4, 5)
        assert_right(components.reshape(3, 6, 5, 6, 7), "riesz", HYPERSTACK_FRAMES, dx=0.5, dy=2, dz=3)


def test_pixel_size_that_tiff_cannot_hold_is_refused(daemon):
    convert(daemon, voxels(), format="tiff", spacing=1e-10).problem(400, "pixel size")
