"""The library has no globals and one header, and the daemon is a user like any other. Read from the build."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.environment import BINARY, ROOT

pytestmark = pytest.mark.unsanitized

BUILD = BINARY.parent
LIBRARY = BUILD / "libfreqnorm.so"
HEADER = ROOT / "library/freqnorm.h"

FORCED_STATE = {
    "library/formats/tiff/source.c": "libtiff prints some errors through handlers of the whole process",
}


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def objects_of(*folders):
    """By source. nvcc's objects are left out: each registers its kernels in statics of the CUDA runtime's."""
    sources = [str(path.relative_to(ROOT)) for folder in folders for path in (ROOT / folder).rglob("*.c")]
    objects = {source: BUILD / f"{source}.o" for source in sources if (BUILD / f"{source}.o").exists()}
    assert objects
    return objects


def symbols(*arguments):
    return {
        line.split()[0] for line in output_of("nm", "--portability", *arguments).splitlines() if " " in line
    }


def test_the_library_has_no_writable_statics():
    writable = re.compile(r"^\.t?(data|bss)(?!\.rel\.ro)\S* +[1-9]", re.MULTILINE)
    objects = objects_of("common", "kernels", "library")
    holders = {source for source, path in objects.items() if writable.search(output_of("size", "-A", path))}
    assert holders == FORCED_STATE.keys() & objects.keys()


def test_the_daemon_includes_only_the_public_header():
    for source, path in objects_of("common", "daemon").items():
        headers = re.findall(r"^(\S+):$", path.with_suffix(".d").read_text(), re.MULTILINE)
        private = [
            name for name in map(os.path.normpath, headers) if name.startswith(("library/", "kernels/"))
        ]
        assert set(private) <= {"library/freqnorm.h"}, source


def test_the_daemon_links_only_what_is_exported():
    wanted = symbols("--undefined-only", *objects_of("common", "daemon").values())
    defined = symbols("--defined-only", "--extern-only", *objects_of("kernels", "library").values())
    assert "freqnorm_open" in wanted
    assert wanted & defined <= symbols("--dynamic", "--defined-only", LIBRARY)


def test_it_exports_what_the_header_declares_and_no_runtime():
    declared = set(re.findall(r"^\w.*?\b(freqnorm_\w+)\(", HEADER.read_text(), re.MULTILINE))
    assert symbols("--dynamic", "--defined-only", LIBRARY) == declared
    dynamic = output_of("readelf", "--dynamic", LIBRARY)
    assert "soname: [libfreqnorm.so.0]" in dynamic
    assert not re.search(r"\[lib(stdc|gcc|gomp|cu|microhttpd|gnutls|systemd)", dynamic)


def test_it_can_neither_print_nor_exit():
    imported = {
        name.split("@")[0] for name in symbols("--undefined-only", *objects_of("common", "library").values())
    }
    assert "malloc" in imported
    assert not imported & {
        "stdout",
        "stderr",
        "printf",
        "__printf_chk",
        "puts",
        "perror",
        "exit",
        "_exit",
        "abort",
    }


@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11")])
def test_the_header_stands_alone(language, standard):
    compiler = shlex.split(os.environ.get("CC", "cc")) if language == "c" else ["g++"]
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "-x", language]
    output_of(*compiler, *flags, "-", input=f'#include "{HEADER}"')
    assert set(re.findall(r"#include (\S+)", HEADER.read_text())) == {
        "<stdbool.h>",
        "<stddef.h>",
        "<stdint.h>",
    }


IN_A_COMMA_LOCALE = """
import ctypes, locale, sys
locale.setlocale(locale.LC_NUMERIC, "comma")
library = ctypes.CDLL(sys.argv[1])
library.freqnorm_job_create.restype = ctypes.c_void_p
library.freqnorm_job_info.restype = ctypes.c_char_p
job = ctypes.c_void_p(library.freqnorm_job_create(b"filter", None))
library.freqnorm_job_set(job, b"lowpass", b"2.5", None)
print(library.freqnorm_job_info(job).decode())
assert locale.str(0.5) == "0,5"
"""


def test_numbers_have_a_point_in_any_locale(tmp_path: Path):
    (tmp_path / "rules").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    (tmp_path / "signs").write_text("CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n")
    compile_locale = ["localedef", "--force", "-i", "./rules", "-f", "./signs", "./comma"]
    subprocess.run(
        compile_locale, cwd=tmp_path, capture_output=True, check=False
    )  # it warns of all that is left out
    info = output_of(sys.executable, "-c", IN_A_COMMA_LOCALE, LIBRARY, env={"LOCPATH": str(tmp_path)})
    assert json.loads(info)["parameters"]["lowpass"] == 2.5
