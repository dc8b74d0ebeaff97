"""What make chooses and says, given mock compilers of each kind."""

import re
import shutil
import subprocess

import pytest

from support.environment import ROOT

pytestmark = pytest.mark.unsanitized

UTILITIES = "awk cat echo find grep make mkdir nproc pkg-config rm sed sh sort uname".split()  # noqa: SIM905
GCC = """
case "$*" in
*-dumpversion*) echo {version} ;;
*-std=c23*) [ {version} -ge 14 ] ;;
*-std=c2x*) [ {version} -ge 13 ] ;;
*-std=c++20*) [ {version} -ge 11 ] ;;
*bzlib.h*) {has_bzip2} ;;
esac
"""
NVCC = """
case $1 in
--version) echo "Cuda compilation tools, release {version}, V{version}.86" ;;
--list-gpu-arch) printf 'compute_%s\\n' {archs} ;;
--dryrun)
    printf '#$ INCLUDES="-I{home}/include"\\n#$ LIBRARIES=  "-L{home}/lib/stubs" "-L{home}/lib"\\n' >&2 ;;
-ccbin) [ "$($2 -dumpversion)" -le {newest_gcc} ] ;;
esac
"""
KERNEL = "kernels/cuda/shells.cu"


class Machine:
    """A PATH with the shell's utilities, on which the only compilers are those that a test adds."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "bin"
        self.bin.mkdir()
        for name in UTILITIES:
            (self.bin / name).symlink_to(shutil.which(name))

    def add(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}")
        (self.bin / name).chmod(0o755)

    def add_compilers(self, versions, has_bzip2="true"):
        for name, version in versions.items():
            self.add(name, GCC.format(version=version, has_bzip2=has_bzip2))

    def add_toolkit(self, version):
        home = self.folder / "cuda"
        archs, newest_gcc = (
            ("75 80 90 100", 15) if version.startswith("13") else ("50 60 70 75 80 90 100", 14)
        )
        (home / "lib").mkdir(parents=True)
        (home / "include/crt").mkdir(parents=True)
        (home / "include/crt/host_config.h").write_text(f"#if __GNUC__ > {newest_gcc}\n")
        self.add("nvcc", NVCC.format(version=version, archs=archs, home=home, newest_gcc=newest_gcc))

    def make(self, *arguments):
        nvcc = "nvcc" if (self.bin / "nvcc").exists() else ""
        places = [
            f"BUILD={self.folder}/build",
            f"TOOLS={self.folder}/tools",
            f"SYSTEM_CXX={self.bin}/system-g++",
        ]
        command = ["make", *places, f"NVCC={nvcc}", *arguments]
        return subprocess.run(
            command, cwd=ROOT, env={"PATH": str(self.bin)}, capture_output=True, text=True, check=False
        )

    def plan(self, *arguments):
        done = self.make("--dry-run", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def command_for(self, source, *arguments):
        [line] = [line for line in self.plan(*arguments).splitlines() if line.endswith(f".o {source}")]
        return line

    def refusal(self, *arguments):
        done = self.make(*arguments)
        assert done.returncode != 0
        [line] = done.stderr.splitlines()
        return line


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("compilers", "chosen"),
    [
        ({"cc": 16, "gcc-13": 13}, "cc -std=c23"),
        ({"cc": 13, "clang-22": 22}, "cc -std=c2x"),
        ({"cc": 12, "gcc-13": 13, "gcc-16": 16}, "gcc-16 -std=c23"),
        ({"cc": 12, "clang-22": 22}, "clang-22 -std=c23"),
    ],
)
def test_the_first_compiler_with_c23_is_taken(machine, compilers, chosen):
    machine.add_compilers(compilers)
    assert machine.command_for("daemon/main.c").startswith(chosen)


def test_a_compiler_of_several_words_is_taken_whole(machine):
    machine.add_compilers({"cc": 16, "other": 13})
    assert machine.command_for("daemon/main.c", "CC=other --sysroot=/").startswith(
        "other --sysroot=/ -std=c2x"
    )


@pytest.mark.parametrize(("compilers", "arguments"), [({"cc": 12}, []), ({"cc": 16, "old": 12}, ["CC=old"])])
def test_an_old_compiler_gets_one_line(machine, compilers, arguments):
    machine.add_compilers(compilers)
    assert "GCC 13 or newer" in machine.refusal("-j4", *arguments)
    assert machine.make("clean", *arguments).returncode == 0


def test_set_up_fetches_a_compiler_only_where_there_is_none(machine):
    machine.add_compilers({"cc": 12})
    assert "setup.sh clang-22" in machine.plan("setup-compiler")
    machine.add("micromamba", "")
    assert re.search(r"fetch-tool.sh .* gcc_impl_linux-\w+=16", machine.plan("setup-compiler"))
    machine.add_compilers({"gcc-13": 13})
    assert "packaging/" not in machine.plan("setup-compiler")


def test_an_absent_library_without_a_pkg_config_file_is_named(machine):
    machine.add_compilers({"cc": 16}, has_bzip2="false")
    done = machine.make()
    assert done.returncode != 0
    assert "names: libbz2-dev\n" in done.stderr


@pytest.mark.parametrize("version", ["9.2", "11.8", "12.0", "12.4", "12.8"])
def test_an_old_toolkit_gets_one_line(machine, version):
    machine.add_compilers({"cc": 16, "g++": 12})
    machine.add_toolkit(version)
    assert re.search(rf"CUDA 12.9 or newer.* is {version};.*CUDA=0", machine.refusal("-j4"))
    assert ".cu" not in machine.plan("CUDA=0")


@pytest.mark.parametrize(
    ("version", "compilers", "chosen"),
    [
        ("13.0", {"g++": 13, "g++-15": 15}, "g++"),
        ("13.0", {"g++": 16, "system-g++": 12}, "system-g++"),
        ("13.0", {"g++": 16, "g++-15": 15, "g++-14": 14}, "g++-15"),
        ("12.9", {"g++": 16, "g++-15": 15, "g++-14": 14}, "g++-14"),
        ("12.9", {"g++": 9, "g++-11": 11}, "g++-11"),
    ],
)
def test_nvcc_is_given_a_host_compiler_that_it_takes(machine, version, compilers, chosen):
    machine.add_compilers({"cc": 16} | compilers)
    machine.add_toolkit(version)
    assert f"-ccbin {machine.bin / chosen} " in machine.command_for(KERNEL)


def test_the_host_compiler_can_be_named(machine):
    machine.add_compilers({"cc": 16, "g++": 13, "mine": 14})
    machine.add_toolkit("13.0")
    assert f"-ccbin {machine.bin}/mine " in machine.command_for(KERNEL, "NVCC_CCBIN=mine")


@pytest.mark.parametrize(("version", "newest"), [("12.9", 14), ("13.0", 15)])
def test_without_a_host_compiler_one_line_says_which_to_install(machine, version, newest):
    machine.add_compilers({"cc": 16, "g++": 16})
    machine.add_toolkit(version)
    assert f"needs a g++ from 11 to {newest}; install" in machine.refusal(
        f"{machine.folder}/build/{KERNEL}.o"
    )


@pytest.mark.parametrize(
    ("version", "card", "arguments", "code"),
    [
        ("13.0", "", [], "sm_80 sm_90 compute_75 compute_90"),
        ("13.0", "10.0", [], "sm_80 sm_90 sm_100 compute_75 compute_90"),
        ("12.9", "7.0", [], "sm_70 sm_80 sm_90 compute_70 compute_90"),
        ("12.9", "6.0", [], "sm_80 sm_90 compute_70 compute_90"),
        ("13.0", "10.0", ["CUDA_ARCHS=90"], "sm_90"),
    ],
)
def test_the_code_that_is_embedded(machine, version, card, arguments, code):
    machine.add_compilers({"cc": 16, "g++": 13})
    machine.add_toolkit(version)
    machine.add("nvidia-smi", f"echo {card}")
    assert re.findall(r",code=(\w+)", machine.command_for(KERNEL, *arguments)) == code.split()
