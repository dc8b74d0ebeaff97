"""What libtiff and the list of pages take counts against the budget, however small the file or its voxels."""

import gzip
import json

import pytest

from format_files import assert_reads, convert, ome_xml, tiff_file, voxels
from tiff_files import bare_file, described

VOLUME = voxels((2, 16, 16), "u2")
PAGES = voxels((40_000, 1, 1), "u2")


def many_pages():
    return bytes(bare_file(b"", PAGES, [])[0])


FILES = {
    "pages": (many_pages, PAGES),
    "gzipped pages": (lambda: gzip.compress(many_pages(), 1), PAGES),
    "tiles": (lambda: tiff_file(VOLUME, tile=(2048, 2048), compression="zlib"), VOLUME),
    "XML": (lambda: described(VOLUME, ome_xml('SizeZ="2"', 40_000 * "<a>" + 40_000 * "</a>")), VOLUME),
    "JSON": (lambda: described(VOLUME, json.dumps({"notes": 60_000 * [{}]})), VOLUME),
}


@pytest.mark.parametrize("kind", FILES)
def test_small_file_that_is_costly_to_read_needs_the_memory(daemon, start_daemon, kind):
    write, expected = FILES[kind]
    file, small = write(), start_daemon(memory_bytes="10M", threads=2, engine="cpu")
    convert(small, file).problem(413, "memory_bytes")
    assert_reads(small, tiff_file(VOLUME, tile=(16, 16), compression="zlib"), VOLUME)
    convert(small, expected).ok()
    assert_reads(daemon, file, expected)
