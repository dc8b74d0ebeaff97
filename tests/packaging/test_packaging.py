"""Builds a clone of the project once, installs it in private folders, and runs the main job from there."""

import fcntl
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import reference
from support.environment import ENGINE, ROOT

pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.skipif(ENGINE != "cpu", reason="runs a program of its own, on the CPU engine"),
]

# Of what the make that runs the tests would hand down to another, only its choice of compilers.
KEPT = ("PATH", "HOME", "TMPDIR", "CC", "CUDA", "CUDA_ARCHS", "NVCC", "NVCC_CCBIN", "WERROR")
VARIABLES = {name: os.environ[name] for name in KEPT if name in os.environ}
VARIABLES["PATH"] += ":/usr/sbin:/sbin"  # dpkg insists on finding ldconfig
# The CUDA kernels take minutes for each architecture, so the clone borrows those that make has just compiled.
CUDA_BUILD = os.environ.get("FREQNORM_TEST_CUDA_BUILD")
if not CUDA_BUILD:
    VARIABLES.setdefault("CUDA_ARCHS", "90")


def run(*command, cwd=None, **variables):
    process = subprocess.run(
        command, cwd=cwd, env=VARIABLES | variables, capture_output=True, text=True, check=False
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout + process.stderr


def make(clone, *arguments):
    return run("make", f"-j{len(os.sched_getaffinity(0))}", *arguments, cwd=clone)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def clone_working_tree(folder):
    origin = folder / "freqnorm.git"
    run("git", "init", "--bare", origin)
    git = ["git", f"--git-dir={origin}", "--work-tree=.", "-c", "user.name=test", "-c", "user.email="]
    run(*git, "add", "--", ".", ":!/shared", cwd=ROOT)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot", cwd=ROOT)
    run("git", "clone", origin.as_uri(), cwd=folder)


def borrow_kernels(build):
    origin = ROOT / CUDA_BUILD
    for path in [*origin.glob("cuda-options"), *origin.glob("kernels/cuda/*.o")]:
        copy = build / path.relative_to(origin)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def dynamic_entries(program, kinds):
    return re.findall(rf"\((?:{kinds})\).*\[(.*)\]", run("readelf", "--dynamic", program))


@pytest.fixture
def clone(tmp_path_factory):
    """A clone of the working tree as it would be committed. Workers take turns in it, to build only once."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    with (folder / "freqnorm.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "freqnorm").exists():
            clone_working_tree(folder)
            if CUDA_BUILD:
                borrow_kernels(folder / "freqnorm/build")
        yield folder / "freqnorm"


@pytest.fixture
def package(clone):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs dpkg-dev")
    make(clone, "deb")
    [path] = clone.glob("build/freqnorm_*.deb")
    return path


@pytest.fixture
def check_main_job(clone, start_daemon, tmp_path):
    """Runs the command of an installed unit, and a batch against it, while the checkout is out of reach."""

    def check(root, prefix):
        unit = Path(f"{root}{prefix}/lib/systemd/system/freqnormd.service").read_text()
        program, settings = re.search(r"^ExecStart=(\S+) .*--config (\S+)", unit, re.MULTILINE).groups()
        assert program == f"{prefix}/bin/freqnormd"
        volume = np.random.default_rng(0).standard_normal((9, 10, 11))
        np.save(tmp_path / "scan.npy", volume)
        hidden = clone.rename(clone.with_name("hidden"))
        try:
            daemon = start_daemon(binary=f"{root}{program}", config=f"{root}{settings}", popen={"cwd": "/"})
            run("curl", "-fT", "scan.npy", f"{daemon.url}/v1/riesz", "-o", "riesz.npy", cwd=tmp_path)
            batch = f"{root}{prefix}/bin/freqnorm-batch"
            run(batch, "riesz", "scan.npy", "-o", ".", "--server", daemon.url, cwd=tmp_path)
        finally:
            hidden.rename(clone)
        for name in ("riesz.npy", "scan_riesz.npy"):
            np.testing.assert_allclose(np.load(tmp_path / name), reference.riesz(volume), atol=1e-5)

    return check


def check_example(root, folder):
    """Builds and runs the manual's C example against what is installed under `root`, and nothing else."""
    page = (ROOT / "docs/library.md").read_text()
    [code] = re.findall(r"^```c\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(code.splitlines()) <= 30
    (folder / "example.c").write_text(code)
    [description] = root.rglob("pkgconfig/freqnorm.pc")
    staged = {"PKG_CONFIG_SYSROOT_DIR": str(root)} if (root / "usr").exists() else {}
    keep = "--keep-system-cflags", "--keep-system-libs"
    flags = run("pkg-config", "--cflags", "--libs", *keep, description, **staged).split()
    compiler = shlex.split(VARIABLES.get("CC", "cc"))
    run(*compiler, "-std=c11", "-Wall", "-Werror", "example.c", *flags, "-lm", "-o", "example", cwd=folder)
    printed = run(folder / "example", LD_LIBRARY_PATH=str(description.parents[1]))
    assert printed.endswith(": 1.000\n")
    assert f"`{printed.strip()}`" in page


def test_installed_from_a_clone_it_runs_the_main_job(clone, tmp_path, check_main_job):
    prefix = tmp_path / "opt"
    make(clone, "install", f"PREFIX={prefix}")
    check_main_job("", prefix)
    check_example(prefix, tmp_path)
    make(clone, "uninstall", f"PREFIX={prefix}")
    assert files_in(prefix) == set()


def test_edited_settings_outlive_install_and_uninstall(clone, tmp_path):
    stage = tmp_path / "a stage"
    make(clone, "install", f"DESTDIR={stage}")
    assert "usr/local/bin/freqnormd" in files_in(stage)
    assert str(stage) not in (stage / "usr/local/lib/systemd/system/freqnormd.service").read_text()
    settings = stage / "etc/freqnorm/freqnormd.json"
    settings.write_text('{"threads": 1}')
    make(clone, "install", f"DESTDIR={stage}")
    make(clone, "uninstall", f"DESTDIR={stage}")
    assert files_in(stage) == {"etc/freqnorm/freqnormd.json"}
    assert settings.read_text() == '{"threads": 1}'


def test_install_does_not_drop_the_gpu_engine_when_nvcc_is_out_of_reach(clone, tmp_path):
    (tmp_path / "build/kernels/cuda").mkdir(parents=True)
    folders = f"BUILD={tmp_path}/build", f"DESTDIR={tmp_path}/stage"
    with pytest.raises(AssertionError, match="nvcc is not found"):
        run("env", "--unset=CUDA", "make", "install", "NVCC=", *folders, cwd=clone)


@pytest.mark.parametrize("program", ["freqnormd", "freqnorm-batch"])
def test_man_pages_have_the_version_and_every_option(clone, tmp_path, program):
    make(clone, "install", f"PREFIX={tmp_path}")
    source = tmp_path / f"share/man/man1/{program}.1"
    assert run("groff", "-man", "-ww", "-z", source) == ""
    page = run("groff", "-man", "-Tascii", "-P-cbou", source)
    for option in re.findall(r"--[a-z-]+", run(tmp_path / "bin" / program, "--help")):
        assert option in page
    version = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert f"freqnorm {version}" in page
    assert version in run(tmp_path / "bin" / program, "--version").split()


def test_the_package_depends_on_what_the_program_links(package):
    depends = run("dpkg-deb", "--field", package, "Depends")
    for name in ("libc6", "libmicrohttpd", "libjansson", "libisal", "libtiff", "curl"):
        assert name in depends


def test_what_is_installed_needs_neither_the_compiler_nor_the_toolkit(clone, package, tmp_path):
    make(clone, "install", f"PREFIX={tmp_path}/opt")
    run("dpkg-deb", "--extract", package, tmp_path)
    installed, packaged = tmp_path / "opt/bin/freqnormd", tmp_path / "usr/bin/freqnormd"
    for program in (installed, packaged):
        needed = dynamic_entries(program, "NEEDED")
        assert "libc.so.6" in needed
        assert not [name for name in needed if re.match(r"lib(stdc|gcc|gomp|atomic|cu)", name)]
    has_nvcc = VARIABLES.get("NVCC", shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc"))
    has_cuda = bool(has_nvcc) and VARIABLES.get("CUDA") != "0"
    assert (b".nv_fatbin" in packaged.read_bytes()) == has_cuda
    assert ("libcufft" in run("dpkg-deb", "--field", package, "Recommends")) == has_cuda
    assert dynamic_entries(packaged, "RPATH|RUNPATH") == ["/usr/local/cuda/lib64"] * has_cuda
    [library] = tmp_path.glob("usr/lib/*/libfreqnorm.so.0")
    assert dynamic_entries(library, "RPATH|RUNPATH") == ["/usr/local/cuda/lib64"] * has_cuda
    search_paths = dynamic_entries(installed, "RPATH|RUNPATH")
    assert len(search_paths) == has_cuda
    for path in search_paths:
        assert list(Path(path.split(":")[0]).glob("libcufft.so.*"))


def test_installed_from_the_package_it_runs_the_main_job(package, tmp_path, check_main_job):
    root = tmp_path / "root"
    database = root / "var/lib/dpkg"
    database.mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", database)  # so that dpkg checks the dependencies against this machine
    dpkg = ["dpkg", f"--root={root}", "--log=/dev/null", "--force-not-root", "--force-script-chrootless"]

    run(*dpkg, "--install", package)
    check_main_job(root, "/usr")
    check_example(root, tmp_path)
    notices = (root / "usr/share/doc/freqnorm/copyright").read_text()
    assert all(licence in notices for licence in ("MIT License", "LGPL", "NVIDIA"))
    assert list(root.glob("etc/systemd/system/*.wants/freqnormd.*"))

    settings = root / "etc/freqnorm/freqnormd.json"
    settings.write_text('{"threads": 1}')
    run(*dpkg, "--install", package)
    run(*dpkg, "--remove", "freqnorm")
    assert settings.read_text() == '{"threads": 1}'
    run(*dpkg, "--purge", "freqnorm")
    assert [name for name in files_in(root) if not name.startswith("var/lib/dpkg/")] == []
