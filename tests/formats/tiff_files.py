"""TIFF files as microscopes' programs write them."""

import io
import json
import struct

import pytest

from format_files import tiff_file, voxels

STACK = voxels((5, 20, 37), "u2")
HYPERSTACK = voxels((2, 5, 3, 6, 7), "u2")  # TZCYX
HYPERSTACK_FRAMES = HYPERSTACK.swapaxes(1, 2).reshape(6, 5, 6, 7)
OME_START = '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"'
BINARY_ONLY = f'{OME_START}><BinaryOnly MetadataFile="a.companion.ome" UUID="urn:uuid:1"/></OME>'


def described(array, description, **options):
    """The array's planes as pages, with nothing but the description to say what they are."""
    return tiff_file(array.reshape(-1, *array.shape[-2:]), description=description, metadata=None, **options)


def page_by_page(pages, **options):
    """Each directory next to its pixels. `pages` are arrays with further options."""
    file = io.BytesIO()
    with pytest.importorskip("tifffile").TiffWriter(file, **options) as writer:
        for page, page_options in pages:
            writer.write(page, **{"metadata": None, "contiguous": False} | page_options)
    return file.getvalue()


def ome_set(sizes, images, this_file=None):
    """The OME-XML of a set of files. Each image is a list of (page, file, z, c, t)."""
    text = OME_START + (">" if this_file is None else f' UUID="urn:uuid:{this_file}">')
    for planes in images:
        text += f'<Image><Pixels DimensionOrder="XYCZT" {sizes}>'
        for page, file, z, c, t in planes:
            text += f'<TiffData IFD="{page}" FirstZ="{z}" FirstC="{c}" FirstT="{t}" PlaneCount="1">'
            text += f'<UUID FileName="{file}.ome.tif">urn:uuid:{file}</UUID></TiffData>'
        text += "</Pixels></Image>"
    return text + "</OME>"


def scanimage_settings(settings):
    return "\n".join(f"SI.{k} = {v}" for k, v in ({"hChannels.channelSave": "[1;3]"} | settings).items())


def fluoview_file(array, dimensions):
    """`dimensions` are (name, length, step, unit), fastest first, after pixels of 0.5 x 2 um."""
    plane = [("X", array.shape[-1], 0.5, "\xb5m"), ("Y", array.shape[-2], 2, "\xb5m")]
    records = b"".join(
        struct.pack("<16si2d64s", name.encode(), length, 0, step, unit.encode("latin-1"))
        for name, length, step, unit in plane + dimensions
    )
    header = (bytes(284) + records).ljust(1454, b"\0")
    tags = [(34361, "B", len(header), header, True), (34362, "d", 8, (0,) * 8, False)]
    return described(array, None, extratags=tags)


def bare_file(start, planes, tags):
    """16-bit pages after `start`, which follows the TIFF header. `tags` are (number, type, count, value).

    Each page's pixels follow its directory. Returns the file and the directories' offsets.
    """
    file, offsets = bytearray(struct.pack("<2sHI", b"II", 42, 8 + len(start)) + start), []
    for index, plane in enumerate(planes):
        height, width = plane.shape[-2:]
        pixels = len(file) + 6 + 12 * (7 + len(tags))
        usual = {256: width, 257: height, 258: 16, 262: 1, 273: pixels, 278: height, 279: 2 * width * height}
        entries = sorted([(number, 4, 1, value) for number, value in usual.items()] + tags)
        offsets.append(len(file))
        file += struct.pack("<H", len(entries)) + b"".join(struct.pack("<2H2I", *entry) for entry in entries)
        file += struct.pack("<I", pixels + plane.nbytes if index < len(planes) - 1 else 0) + plane.tobytes()
    return file, offsets


def metamorph_file(stack, distance, wavelengths=None):
    """One directory, for pixels of 0.5 x 2 um and planes `distance`, a fraction, apart."""
    count = len(stack)
    values = struct.pack("<5I4s", 1, 2, 2, 1, 3, b"um")
    settings = struct.pack("<8I", 3, 1, 4, 8, 5, 16, 6, 24)
    planes = b"".join(struct.pack("<6I", *distance, 2460000, 100 * z, 2460000, 0) for z in range(count))
    colours = b"".join(struct.pack("<2I", nm, 1) for nm in wavelengths or [488] * count)
    tags = [(33628, 4, 4, 32), (33629, 5, count, 64), (33630, 5, count, 64 + len(planes))]
    return bytes(bare_file(values + settings + planes + colours, [stack], tags)[0])


def micromanager_file(planes, places, description=BINARY_ONLY):
    """`places` has each page's (channel, slice, time, position). The voxels are 0.5 x 0.5 x 3 um."""
    summary = json.dumps({"PixelSize_um": 0.5, "z-step_um": -3}).encode().ljust(64)
    text = description.encode() + b"\0" * (2 - len(description) % 2)
    start = struct.pack("<8I", 54773648, 0, 483765892, 0, 99384722, 0, 2355492, 64) + summary + text
    file, offsets = bare_file(start, planes, [(270, 2, len(text), 104)])
    struct.pack_into("<I", file, 12, len(file))
    index = b"".join(struct.pack("<5I", *place, at) for place, at in zip(places, offsets, strict=True))
    return bytes(file) + struct.pack("<2I", 3453623, len(places)) + index
