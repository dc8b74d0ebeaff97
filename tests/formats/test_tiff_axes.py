"""What the pages of a TIFF file are, on the way in and out."""

import io
import itertools

import pytest

from format_files import assert_reads, convert, ome_xml, tiff_file, voxels
from support.accuracy import assert_near, assert_right
from tiff_files import (
    BINARY_ONLY,
    HYPERSTACK,
    HYPERSTACK_FRAMES,
    STACK,
    described,
    fluoview_file,
    metamorph_file,
    micromanager_file,
    ome_set,
    page_by_page,
    scanimage_settings,
)

tifffile = pytest.importorskip("tifffile")

PAGES = voxels((12, 6, 7), "u2")
TWO_CHANNELS = PAGES.reshape(6, 2, 6, 7).swapaxes(0, 1)
PLANAR = {"photometric": "rgb", "planarconfig": "separate"}


def appended(chunks, axes=None, **options):
    options |= {"metadata": {"axes": axes} if axes else {}, "photometric": "minisblack"}
    return page_by_page([(chunk, options) for chunk in chunks])


def series_of(reply):
    with tifffile.TiffFile(io.BytesIO(reply.ok().body)) as tiff:
        return tiff.series[0].axes, tiff.asarray()


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("shape", [(3, 6, 7), (4, 6, 7), (2, 3, 6, 7)])
def test_few_slices_that_tifffile_stored_as_colours(daemon, shape, compression):
    array, metadata = voxels(shape, "u2"), {"axes": "TZYX"[-len(shape) :]}
    assert_reads(daemon, tiff_file(array, metadata=metadata, compression=compression, **PLANAR), array)


def test_few_columns_that_tifffile_stored_as_colours(daemon):
    array = voxels((5, 6, 3), "u1")
    assert_reads(daemon, tiff_file(array, metadata={"axes": "ZYX"}, photometric="rgb"), array)


def test_planar_colours_without_names_must_be_told(daemon):
    file = tiff_file(PAGES[:3], **PLANAR)
    convert(daemon, file).problem(422, "axes=Z")
    assert_reads(daemon, file, PAGES[:3], axes="Z")
    assert_reads(daemon, file, PAGES[:3, None], axes="C")
    array = PAGES.reshape(4, 3, 6, 7)
    convert(daemon, tiff_file(array, **PLANAR)).problem(422, "frames=first")
    assert_reads(daemon, tiff_file(array, **PLANAR), array, frames="first")
    assert_reads(daemon, tiff_file(array, **PLANAR), array.swapaxes(0, 1), axes="ZCYX")


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (appended([PAGES[:5], PAGES[5:10], PAGES[10:]]), PAGES),
        (appended(PAGES), PAGES),
        (appended(PAGES[:, None], "TYX"), PAGES[:, None]),
        (appended(PAGES.reshape(2, 2, 3, 6, 7), "TZYX"), PAGES.reshape(4, 3, 6, 7)),
        (appended(PAGES.reshape(6, 1, 2, 6, 7), "ZCYX"), TWO_CHANNELS),
        (described(PAGES, '{"shape": [30, 60, 70]}'), PAGES),
        (described(PAGES, "ImageJ=1.53t\nimages=36\nslices=36\n"), PAGES),
        (described(PAGES, "ImageJ=1.53t\nimages=6\nslices=6\n"), PAGES),
        (described(PAGES, "ImageJ=1.53t\nimages=5\nframes=5\n"), PAGES[:, None]),
        (described(PAGES, "ImageJ=1.53t\nimages=36\nchannels=2\nslices=6\n"), TWO_CHANNELS),
        (described(PAGES[:1], "ImageJ=1.53t\nimages=36\n", compression="zlib"), PAGES[:1]),
    ],
    ids=itertools.count(),
)
def test_pages_count_for_more_than_a_description_written_before_them(daemon, file, expected):
    assert_reads(daemon, file, expected)


@pytest.mark.parametrize(
    "file",
    [
        appended(PAGES.reshape(2, 6, 6, 7)),
        appended(PAGES.reshape(6, 2, 6, 7), "CYX"),
        described(PAGES, "ImageJ=1.53t\nimages=36\nchannels=2\nslices=18\n"),
        described(PAGES, "ImageJ=1.53t\nimages=2\nchannels=2\n"),
        described(PAGES, BINARY_ONLY),
        described(PAGES, ome_xml('SizeZ="6"')),
        described(PAGES, ome_xml('SizeZ="12"', '<TiffData PlaneCount="6"/>' * 2)),
        described(PAGES, ome_set('SizeZ="24"', [[(z % 12, z // 12, z, 0, 0) for z in range(24)]], 1)),
        described(PAGES, None, software=scanimage_settings({})),
        described(PAGES, None, software=scanimage_settings({"hStackManager.numSlices": 4})),
        described(PAGES, None, extratags=[(51123, "s", 0, '{"Channel": "DAPI"}', False)]),
        fluoview_file(PAGES, [("Ch", 2, 1, ""), ("Z", 9, 1, "um")]),
        metamorph_file(PAGES, (1, 2), wavelengths=[488, 561] * 6),
        micromanager_file(PAGES, [(page % 5, page // 5, 0, 0) for page in range(12)]),
    ],
    ids=itertools.count(),
)
def test_file_that_cannot_be_told_asks_for_axes(daemon, file):
    convert(daemon, file).problem(422, "axes=ZC2")
    assert_reads(daemon, file, TWO_CHANNELS, axes="ZC2")
    assert_reads(daemon, file, PAGES, axes="Z")


def test_single_directory_with_only_a_count_of_images(daemon):
    file = described(PAGES[:1], "ImageJ=1.54f\nimages=12\n")
    assert_reads(daemon, file + PAGES[1:].tobytes(), PAGES)


def test_appended_arrays_without_their_directories_are_refused(daemon):
    convert(daemon, appended([PAGES[:2], PAGES[2:4]], truncate=True), axes="Z").problem(422, "truncate")


@pytest.mark.parametrize("axes", ["TZ5C3", "t2z5cyx", "T2Z5C3", "TZC"])
def test_axes_overrules_the_file(daemon, axes):
    assert_reads(daemon, tiff_file(HYPERSTACK, metadata={"axes": "ZCTYX"}), HYPERSTACK_FRAMES, axes=axes)


@pytest.mark.parametrize(
    ("axes", "status"),
    [("ZC", 400), ("ZZ2", 400), ("Z0", 400), ("YX", 400), ("5", 400), ("ZC2", 422), ("Z4", 422)],
)
def test_axes_that_make_no_sense_are_refused(daemon, axes, status):
    convert(daemon, tiff_file(STACK), axes=axes).problem(status, "axes")


def test_axes_is_refused_for_other_formats(daemon):
    convert(daemon, STACK, axes="Z").problem(400, "TIFF")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"hStackManager.enable": "true", "hStackManager.numSlices": 6}, TWO_CHANNELS),
        ({"hStackManager.enable": "false", "hStackManager.numSlices": 6}, PAGES[:, None]),
        ({"hStackManager.numSlices": 1, "hStackManager.framesPerSlice": "Inf"}, PAGES[:, None]),
        (
            {"hStackManager.numSlices": 3, "hStackManager.framesPerSlice": 8, "hScan2D.logAverageFactor": 4},
            PAGES.reshape(3, 4, 6, 7).swapaxes(0, 1),
        ),
        (
            {"hChannels.channelSave": 2, "hStackManager.numSlices": 9, "hStackManager.actualNumSlices": 4},
            PAGES.reshape(3, 4, 6, 7),
        ),
        (
            {"hFastZ.enable": "true", "hFastZ.numDiscardFlybackFrames": 1, "hStackManager.numSlices": 2},
            PAGES.reshape(2, 3, 2, 6, 7)[:, :2].swapaxes(1, 2).reshape(4, 2, 6, 7),
        ),
    ],
    ids=["stack", "movie", "endless", "averaged", "volumes", "flyback"],
)
def test_scanimage(daemon, settings, expected):
    assert_reads(
        daemon, described(PAGES, "frameNumbers = 1", software=scanimage_settings(settings)), expected
    )


@pytest.mark.parametrize(
    "text",
    [
        "frameNumbers = 1\nscanimage.SI.hChannels.channelSave = [1 2]\n"
        "scanimage.SI.hStackManager.numSlices = 6\nscanimage.SI.hStackManager.stackZStepSize = 3\n",
        "scanimage.SI4.channelsSave = [1;2]\nscanimage.SI4.stackNumSlices = 6\n"
        "scanimage.SI4.stackZStepSize = 3\n",
        "state.acq.savingChannel1=1\rstate.acq.savingChannel2=0\rstate.acq.savingChannel3=1\r"
        "state.acq.numberOfZSlices=6\rstate.acq.zStepSize=-3\rstate.acq.numberOfFrames=4\r"
        "state.acq.averaging=1\r",
    ],
    ids=["5", "4", "3"],
)
def test_older_scanimage(daemon, text):
    file = described(PAGES, text, resolution=(20000, 5000), resolutionunit="centimeter")
    assert_reads(daemon, file, TWO_CHANNELS, [0.5, 2, 3], "um")


def test_fluoview(daemon):
    file = fluoview_file(HYPERSTACK, [("Ch", 3, 1, ""), ("Z", 5, 3, "um"), ("Time", 2, 4, "s")])
    assert tifffile.TiffFile(io.BytesIO(file)).series[0].axes == "TZCYX"
    assert_reads(daemon, file, HYPERSTACK_FRAMES, [0.5, 2, 3], "um")


def test_metamorph_planes_at_no_distance_are_times(daemon):
    assert_reads(daemon, metamorph_file(STACK, (0, 1)), STACK[:, None])


@pytest.mark.parametrize("this_file", [None, 0, 1])
def test_one_position_of_an_ome_set(daemon, this_file):
    images = [[(page, file, page // 2, page % 2, 0) for page in range(12)] for file in range(2)]
    assert_reads(daemon, described(PAGES, ome_set('SizeZ="6" SizeC="2"', images, this_file)), TWO_CHANNELS)


def test_one_channel_of_an_ome_set(daemon):
    planes = [(z if c == 0 else 11 - z, c, z, c, 0) for z in range(12) for c in range(2)]
    assert_reads(daemon, described(PAGES, ome_set('SizeZ="12" SizeC="2"', [planes], 1)), PAGES[::-1])


def test_micromanager_index_stands_in_for_the_ome_xml(daemon):
    places = [(page // 6, page % 6, 0, 4) for page in range(12)]
    file = micromanager_file(PAGES, places)
    assert tifffile.read_micromanager_metadata(io.BytesIO(file), {"IndexMap"})["IndexMap"][7, 1] == 1
    assert_reads(daemon, file, PAGES.reshape(2, 6, 6, 7), [0.5, 0.5, 3], "um")


@pytest.mark.parametrize("axes", ["TZCYX", "CTZYX", "ZCTYX", "TZYXC"])
def test_times_and_channels_come_back_apart(daemon, axes):
    file = tiff_file(HYPERSTACK.transpose(["TZCYX".index(name) for name in axes]), metadata={"axes": axes})
    names, array = series_of(convert(daemon, file))
    assert names == "TZCYX"
    assert_near(array, HYPERSTACK)

    names, array = series_of(daemon.post("riesz", file))
    assert names == "TZCYX"
    components = array.reshape(2, 5, 3, 3, 6, 7).transpose(2, 0, 3, 1, 4, 5)
    assert_right(components.reshape(3, 6, 5, 6, 7), "riesz", HYPERSTACK_FRAMES)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (tiff_file(TWO_CHANNELS, ome=True, metadata={"axes": "CZYX"}), "ZCYX"),
        (tiff_file(TWO_CHANNELS, ome=True, metadata={"axes": "TZYX"}), "TZYX"),
        (tiff_file(voxels((5, 6, 7, 3), "u1"), photometric="rgb"), "ZCYX"),
    ],
    ids=["channels", "times", "colours"],
)
def test_one_kind_of_frame_stays_what_it_was(daemon, file, expected):
    assert series_of(convert(daemon, file))[0] == expected


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (8, {"imagej": True}),
        (8, {"ome": True}),
        (5, {"imagej": True, "metadata": {"spacing": 2, "unit": "um"}}),
        (5, {"ome": True, "metadata": {"PhysicalSizeZ": 2}}),
    ],
    ids=str,
)
def test_slices_that_tifffile_called_channels_ask_for_axes(daemon, count, options):
    file = tiff_file(PAGES[:count], **options)
    convert(daemon, file).problem(422, "axes=Z")
    assert_reads(daemon, file, PAGES[:count], axes="Z")
    assert_reads(daemon, file, PAGES[:count, None], axes="C")


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (5, {"imagej": True}),
        (8, {"imagej": True, "metadata": {"mode": "composite"}}),
        (8, {"ome": True, "metadata": {"axes": "CYX", "Channel": {"Name": list("abcdefgh")}}}),
    ],
    ids=str,
)
def test_few_or_named_channels_of_one_image_are_channels(daemon, count, options):
    assert_reads(daemon, tiff_file(PAGES[:count], **options), PAGES[:count, None])
