"""The package among threads, signals and forks, and as a wheel."""

import os
import subprocess
import sys
import textwrap
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.client import TIMEOUT_SECONDS
from support.environment import ENGINE, SITE
from support.volumes import noise

pytestmark = [pytest.mark.unsanitized, pytest.mark.usefixtures("freqnorm")]


def run_python(*arguments, site=SITE, cwd=None):
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, *arguments],
        env=environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_script(code, **options):
    return run_python("-c", "import os, sys, numpy as np, freqnorm\n" + textwrap.dedent(code), **options)


def test_neither_importing_nor_the_cpu_engine_starts_cuda():
    maps = run_script("""
        assert not {"torch", "cupy", "jax", "nibabel"} & sys.modules.keys()
        freqnorm.riesz(np.ones(8), engine="cpu")
        print(open("/proc/self/maps").read())""")
    assert "_native" in maps and "libcuda" not in maps


def test_threads_get_their_own_results(freqnorm):
    volumes = [noise((16, 20, 24 + seed % 3), seed) for seed in range(24)]
    with ThreadPoolExecutor(6) as pool:
        for volume, result in zip(volumes, pool.map(freqnorm.monogenic, volumes), strict=True):
            assert np.array_equal(result, freqnorm.monogenic(volume))


def test_another_thread_runs_and_ctrl_c_ends_a_job():
    """The job would take hours, and only a thread that gets the GIL meanwhile can end it."""
    run_script("""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        frames = np.broadcast_to(np.random.rand(256, 256, 256), (2000, 256, 256, 256))
        freqnorm.spectrum(frames[0, :4], engine="cpu")
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            freqnorm.run("congruency,spectrum", frames, frames="first", scales=12, engine="cpu")
            sys.exit("it ran to its end")
        except KeyboardInterrupt:
            assert freqnorm.riesz(frames[0, :4]).shape == (3, 4, 256, 256)""")


def test_a_forked_child_works_on_the_cpu():
    engines = run_script("""
        import multiprocessing
        volume = np.random.rand(40, 40, 40)
        def work(_):
            return freqnorm.riesz(volume, return_info=True)
        wanted, info = work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            (result, childs_info), _ = pool.map(work, range(2))
        assert np.allclose(result, wanted, atol=1e-5) and np.array_equal(work(0)[0], wanted)
        print(info["engine"], childs_info["engine"])""").split()
    assert engines[1] == "cpu" and engines[0] in ("cuda", ENGINE)


def test_bad_settings_are_refused_at_once(freqnorm):
    for settings in {"threads": -1}, {"engine": "gpu"}, {"device": -1}:
        with pytest.raises(ValueError, match=next(iter(settings))):
            freqnorm.configure(**settings)


def test_the_wheel_brings_its_libraries(tmp_path):
    wheel = next(SITE.parent.glob("wheel/*.whl"), None) or pytest.skip("run `make wheel`")
    assert "-cp311-abi3-manylinux" in wheel.name
    zipfile.ZipFile(wheel).extractall(tmp_path)
    assert all(path.name.startswith("freqnorm") for path in tmp_path.iterdir())
    assert (tmp_path / "freqnorm/__init__.pyi").exists()
    maps = run_script(
        "assert freqnorm.riesz(np.ones(4)).shape == (3, 1, 1, 4); print(open('/proc/self/maps').read())",
        site=tmp_path,
        cwd="/",
    )
    for library in "_native", "libtiff", "libjansson", "libisal":
        lines = [line for line in maps.splitlines() if library in line]
        assert lines and all(str(tmp_path) in line for line in lines)


def test_the_stubs_know_keywords_and_results(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "user.py").write_text(
        textwrap.dedent("""
        from typing import Any, assert_type
        import freqnorm
        class Tensor:
            shape = (2, 3, 4)
        assert_type(freqnorm.filter(Tensor(), lowpass=4, spacing=(3, 1, 1)), Tensor)
        assert_type(freqnorm.fsc("a.mrc", "b.mrc"), dict[str, Any])
        result, info = freqnorm.riesz(Tensor(), return_info=True)
        freqnorm.riesz(Tensor(), boundary="miror")  # type: ignore[call-overload]
        freqnorm.filter(Tensor(), lowpas=4)  # type: ignore[call-overload]""")
    )
    assert "Success" in run_python("-m", "mypy", "--warn-unused-ignores", "user.py", cwd=tmp_path)
