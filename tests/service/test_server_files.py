"""Jobs on the server's files: their results, the bounds of the roots, and what goes wrong on the way."""

import ctypes
import errno
import gzip
import json
import os
import platform
import resource
import stat
import struct
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest

from probes import MIB, RawRequest, await_metric, await_state, curl, metric
from support.accuracy import assert_right
from support.client import multipart, npy_bytes, query
from support.daemon import Daemon
from support.volumes import noise

TOKEN = "for-the-roots"
AUTHORIZATION = f"Authorization: Bearer {TOKEN}"
LARGE = (67, 128, 130)  # its Riesz transform ends within the seventh chunk of a transfer


def daemon_with(roots, folder, **settings):
    (folder / "token").write_text(TOKEN)
    daemon = Daemon(roots=roots, token_file=folder / "token", **{"threads": 4} | settings)
    daemon.headers = {"Authorization": f"Bearer {TOKEN}"}
    return daemon


def run(daemon, operation, source=None, out=None, body=None, **parameters):
    return daemon.request("POST", f"/v1/{operation}{query({'in': source, 'out': out} | parameters)}", body)


def begin(daemon, operation, source, out=None, length=0, **parameters):
    path = f"/v1/{operation}{query({'in': source, 'out': out} | parameters)}"
    return RawRequest(daemon, path, length, [AUTHORIZATION])


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server") / "root"
    folder.mkdir()
    return folder


@pytest.fixture(scope="module")
def server(root):
    with daemon_with(root, root.parent, popen={"umask": 0o027}) as daemon:
        yield daemon


@pytest.fixture
def folder(root, tmp_path, volume):
    """The test's own, beneath the root, with in.npy in it. `tmp_path` is outside the root."""
    (root / tmp_path.name).mkdir()
    np.save(root / tmp_path.name / "in.npy", volume)
    return root / tmp_path.name


def test_file_to_file_replies_with_the_info(server, folder, volume):
    reply = run(server, "riesz", folder / "in.npy", folder / "out.npy")
    assert_right(np.load(folder / "out.npy"), "riesz", volume)
    assert reply.headers.get_content_type() == "application/json" and reply.json == reply.info
    assert (reply.json["nx"], reply.json["parameters"]["format"]) == (14, "npy")
    assert "send;dur=" in reply.headers["Server-Timing"]
    assert names(folder) == ["in.npy", "out.npy"]
    assert stat.S_IMODE((folder / "out.npy").stat().st_mode) == 0o640
    sizes = [(folder / name).stat().st_size for name in names(folder)]
    server.wait_for_log(rf"job={reply.json['job']} .* bytes_in={sizes[0]} bytes_out={sizes[1]} ")


def test_either_path_works_without_the_other(server, folder, volume, body):
    assert_right(run(server, "riesz", folder / "in.npy").array, "riesz", volume)
    run(server, "riesz", out=folder / "out.npy", body=body).ok()
    assert_right(np.load(folder / "out.npy"), "riesz", volume)
    run(server, "grid", out=folder / "grid.npy", nx=4, ny=3, nz=2).ok()
    assert (folder / "grid.npy").read_bytes() == server.get("/v1/grid", nx=4, ny=3, nz=2).body


def test_parts_come_from_paths_and_uploads_alike(server, folder, volume):
    other, mask = volume + noise(volume.shape, 1), (noise(volume.shape, 2) > -1).astype(np.uint8)
    np.save(folder / "other.npy", other)
    np.save(folder / "mask.npy", mask)
    paths = {"reference": folder / "other.npy", "mask": folder / "mask.npy"}
    uploaded = server.post("match", volume, reference=other, mask=mask).array
    np.testing.assert_allclose(run(server, "match", folder / "in.npy", **paths).array, uploaded, atol=1e-5)
    np.testing.assert_allclose(
        run(server, "match", body=npy_bytes(volume), **paths).array, uploaded, atol=1e-5
    )

    path = f"/v1/fsc{query({'in': folder / 'in.npy', 'out': folder / 'table'})}"
    server.request("POST", path, *multipart({"reference": other}, {"format": "json"})).ok()
    assert_right(json.loads((folder / "table").read_text()), "fsc", volume, reference=other)


def test_ending_of_out_gives_the_format(server, folder):
    run(server, "whiten", folder / "in.npy", folder / "v1.2.NII.GZ").ok()
    assert gzip.decompress((folder / "v1.2.NII.GZ").read_bytes())[344:348] == b"n+1\0"
    run(server, "whiten", folder / "in.npy", folder / "a.mrc", format="npy").problem(400, "does not go with")
    run(server, "whiten", folder / "in.npy", folder / "a.dat").problem(400, "format=")
    assert names(folder) == ["in.npy", "v1.2.NII.GZ"]


def test_name_of_a_stack_counts(server, folder):
    run(server, "filter", folder / "in.npy", folder / "a.mrc", lowpass=4).ok()
    content = bytearray((folder / "a.mrc").read_bytes())
    content[88:92] = bytes(4)  # the space group of images, which many programs also give to volumes
    for name, frames in (("b.mrc", 1), ("b.mrcs", 9)):
        (folder / name).write_bytes(content)
        assert run(server, "filter", folder / name, lowpass=4).ok().info["frames"] == frames


def test_odd_names_work_and_stay_out_of_log_and_headers(server, folder, volume):
    name = "Müller 1e 5+%&\r\nX-Odd: secret"
    (folder / "in.npy").rename(folder / name)
    written = run(server, "riesz", folder / name, folder / f"{name}.npy").ok()
    assert_right(np.load(folder / f"{name}.npy"), "riesz", volume)
    refused = run(server, "riesz", folder / name, folder / f"{name}.dat")
    refused.problem(400, "??X-Odd")
    server.wait_for_log(f"job={refused.info['job']}")
    assert "X-Odd" not in refused.headers
    assert "secret" not in server.log + str(written.headers) + server.get("/v1/jobs").text


def test_requests_that_make_no_sense_are_told_why(server, folder, body):
    source, out = folder / "in.npy", folder / "out.npy"
    (folder / "empty").touch()
    run(server, "riesz", source, body=body).problem(400, "volume", "twice")
    server.request("POST", f"/v1/riesz?in={source}&in={source}").problem(400, "twice")
    run(server, "riesz", f"{source}\0.txt").problem(400, "zero byte")
    run(server, "riesz", source, out, overwrite="yes").problem(400, "overwrite")
    run(server, "riesz", source, out, mask=source).problem(400, "mask")
    assert (
        run(server, "whiten", source, out, mask=folder / "empty")
        .headers["Freqnorm-Error"]
        .startswith("mask:")
    )
    server.get("/v1/grid", nx=2, ny=2, nz=2, out=out).problem(400, "POST")
    server.request("POST", "/v1/riesz", *multipart({"volume": body}, {"out": out})).problem(400, "query")
    assert not out.exists()


def test_file_is_replaced_only_on_request_and_stays_private(server, folder, volume):
    out = folder / "out.npy"
    out.write_text("earlier")
    out.chmod(0o600)
    assert run(server, "riesz", folder / "in.npy", out).problem(409, "overwrite=true")["code"] == "exists"
    run(server, "filter", folder / "in.npy", out, overwrite="true").problem(400)
    assert out.read_text() == "earlier"
    run(server, "riesz", folder / "in.npy", out, overwrite="true").ok()
    assert_right(np.load(out), "riesz", volume)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600 and names(folder) == ["in.npy", "out.npy"]


def test_input_is_never_replaced(server, folder, body):
    (folder / "same.npy").hardlink_to(folder / "in.npy")
    for name in ("in.npy", "same.npy"):
        run(server, "riesz", folder / "in.npy", folder / name, overwrite="true").problem(400, "volume itself")
    assert (folder / "in.npy").read_bytes() == body


def test_file_that_appears_during_the_job_is_kept(server, folder, body):
    with begin(server, "riesz", None, folder / "out.npy", len(body)) as request:
        await_state(server, "receive")
        (folder / "out.npy").write_text("another's")
        request.send(body).reply().problem(409)
    assert (folder / "out.npy").read_text() == "another's" and names(folder) == ["in.npy", "out.npy"]


def test_bad_path_is_refused_before_the_body(server, folder):
    for out, status in ((folder / "in.npy", 409), (folder / "absent/a.npy", 403), (folder / "a.dat", 400)):
        with begin(server, "riesz", None, out, MIB) as request:
            request.reply().problem(status)


def test_every_path_out_of_bounds_gets_the_same_refusal(server, daemon, root, folder, tmp_path, body):
    sibling = Path(f"{root}2")
    sibling.mkdir()
    for outside in (tmp_path, sibling):
        (outside / "a.npy").write_bytes(body)
    (folder / "absolute.npy").symlink_to(tmp_path / "a.npy")
    (folder / "relative.npy").symlink_to(os.path.relpath(tmp_path / "a.npy", folder))
    (folder / "dangling.npy").symlink_to(tmp_path / "new.npy")
    (folder / "loop.npy").symlink_to("loop.npy")
    (folder / "away").symlink_to(tmp_path)
    (folder / "folder.npy").mkdir()
    os.mkfifo(folder / "fifo.npy")
    if os.geteuid() == 0:
        os.mknod(folder / "device.npy", stat.S_IFCHR | 0o666, Path(os.devnull).stat().st_rdev)
    paths = [path for path in folder.iterdir() if path.name != "in.npy"]
    for outside in (tmp_path, sibling, folder / "away", folder / os.path.relpath(tmp_path, folder)):
        paths += [outside / "a.npy", outside / "new.npy"]
    paths += ["", "/", "in.npy", str(folder / "in.npy")[1:], root, f"{folder}/", f"{folder}/.."]
    paths += [folder / "absent/a.npy", folder / "in.npy/a.npy", folder / (300 * "a"), folder / (3000 * "a/")]
    before = names(folder)

    for parameter in ("in", "reference", "mask", "out"):

        def refusal(client, path, parameter=parameter):
            reply = client.request("POST", f"/v1/match{query({parameter: path, 'overwrite': 'true'})}")
            assert reply.problem(403, parameter)["code"] == "forbidden_path", path
            return reply.body

        refusals = {refusal(server, path) for path in paths} | {refusal(daemon, folder / "in.npy")}
        if parameter != "out":
            refusals.add(refusal(server, folder / "absent.npy"))
        assert len(refusals) == 1
    assert names(tmp_path) == names(sibling) == ["a.npy"] and names(folder) == before
    assert (tmp_path / "a.npy").read_bytes() == body


def test_paths_that_stay_within_a_root_work(tmp_path, body, volume):
    first, second = tmp_path / "first", tmp_path / "second root"
    (first / "inner").mkdir(parents=True)
    second.mkdir()
    (tmp_path / "alias").symlink_to(second)
    (first / "a.npy").write_bytes(body)
    (first / "inner/link.npy").symlink_to("../a.npy")
    roots = [f"{first}/inner", f"{first}/", f"{tmp_path}/alias"]
    with daemon_with(",".join(roots), tmp_path) as daemon:
        assert daemon.get("/v1/info").json["roots"] == roots
        run(daemon, "riesz", f"{tmp_path}//./first/inner/../a.npy", second / "a.npy").ok()
        run(daemon, "riesz", first / "inner/link.npy", tmp_path / "alias/b.npy").ok()
        daemon.headers = {}
        run(daemon, "riesz", first / "a.npy").problem(401)
    for name in ("a.npy", "b.npy"):
        assert_right(np.load(second / name), "riesz", volume)


def test_folder_that_turns_into_a_link_leads_nowhere(server, folder, tmp_path):
    np.save(tmp_path / "in.npy", noise((3, 4, 5)))
    (folder / "real").mkdir()
    (folder / "in.npy").rename(folder / "real/in.npy")
    (folder / "link").symlink_to(tmp_path)
    done, statuses = threading.Event(), []

    def swap():
        while not done.is_set():
            for name in ("real", "link"):
                (folder / name).rename(folder / "either")
                done.wait(0.001)
                (folder / "either").rename(folder / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        while statuses.count(200) < 10 or statuses.count(403) < 10:
            reply = run(
                server, "riesz", folder / "either/in.npy", folder / "either/out.npy", overwrite="true"
            )
            statuses.append(reply.status)
            assert reply.status == 403 or reply.json["nx"] == 14
    finally:
        done.set()
        swapper.join()
    assert names(tmp_path) == ["in.npy"]


@pytest.mark.parametrize("change", [lambda path: os.truncate(path, 200), os.utime], ids=["cut", "touched"])
def test_input_that_changes_in_mid_job_is_an_error(server, folder, volume, change):
    os.utime(folder / "in.npy", (0, 0))
    form, headers = multipart({"reference": volume})
    path = f"/v1/match?in={folder}/in.npy&out={folder}/out.npy"
    with RawRequest(server, path, len(form), [AUTHORIZATION, *map(": ".join, headers.items())]) as request:
        await_state(server, "receive")
        change(folder / "in.npy")
        assert request.send(form).reply().problem(409, "cut short")["code"] == "changed"
    assert names(folder) == ["in.npy"]


def test_job_of_a_client_that_leaves_is_dropped(server, folder):
    descriptors = Path(f"/proc/{server.process.pid}/fd")
    with begin(server, "riesz", folder / "in.npy", folder / "out.npy", fault="held"):
        job = await_state(server, "compute")["job"]
    server.wait_for_log(f"job={job} .*status=499")
    await_metric(server, "freqnorm_memory_used_bytes", 0)
    assert names(folder) == ["in.npy"]
    assert not [link for link in descriptors.iterdir() if os.path.realpath(link).startswith(str(folder))]


def test_files_count_against_the_budget_and_wait_their_turn(root, folder, tmp_path, volume):
    with (folder / "huge.npy").open("wb") as huge:
        huge.truncate(1 << 40)
    np.save(folder / "large.npy", noise((64, 128, 128)))
    with daemon_with(root, tmp_path, memory_bytes="256M", max_running=1) as daemon:
        run(daemon, "riesz", folder / "huge.npy").problem(413, str(1 << 40), "memory_bytes")
        with begin(daemon, "congruency", folder / "large.npy", boundary="periodic", fault="held"):
            await_state(daemon, "compute")
            held = metric(daemon, "freqnorm_memory_used_bytes")
            # Held too, since a GPU would otherwise let it pass as a light job.
            with begin(daemon, "congruency", folder / "large.npy", folder / "out.npy", fault="held"):
                await_metric(daemon, "freqnorm_jobs_queued", 1)
                assert metric(daemon, "freqnorm_memory_used_bytes") >= held + 4 * MIB
                assert_right(run(daemon, "riesz", folder / "in.npy").array, "riesz", volume)
        await_metric(daemon, "freqnorm_jobs_open", 0)
    assert not (folder / "out.npy").exists()


@pytest.mark.parametrize("threads", [1, 4])
def test_large_results_are_whole_until_the_disk_is_full(tmp_path, threads):
    """On a tmpfs of the daemon's own, where four threads write through a mapping."""
    disk, volume = tmp_path / "disk", noise(LARGE)
    disk.mkdir()
    np.save(tmp_path / "in.npy", volume)
    script = f'mount -t tmpfs -o size=20M tmpfs {disk} && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs a mount namespace")
    with daemon_with(tmp_path, tmp_path, wrapper=wrapper, threads=threads) as daemon:
        inside = Path(f"/proc/{daemon.process.pid}/root{disk}")
        run(daemon, "riesz", tmp_path / "in.npy", disk / "a.npy").ok()
        for name in ("b.npy", "a.npy"):
            full = run(daemon, "riesz", tmp_path / "in.npy", disk / name, overwrite="true")
            assert full.problem(507, "no space")["code"] == "no_space"
        assert names(inside) == ["a.npy"]
        assert_right(np.load(inside / "a.npy"), "riesz", volume)

        (inside / "a.npy").unlink()
        run(daemon, "riesz", tmp_path / "in.npy", disk / "pieces.npy.gz").ok()
        with gzip.open(inside / "pieces.npy.gz") as packed:
            assert_right(np.load(packed), "riesz", volume)


def test_limit_on_file_size_fails_only_that_job(root, folder, tmp_path):
    np.save(folder / "large.npy", noise((32, 64, 64)))
    with daemon_with(root, tmp_path) as daemon:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (MIB, MIB))
        run(daemon, "riesz", folder / "large.npy", folder / "a.npy").problem(507, "too large")
        run(daemon, "riesz", folder / "in.npy", folder / "b.npy").ok()
    assert names(folder) == ["b.npy", "in.npy", "large.npy"]


OPENAT, RENAMEAT2, OPENAT2 = 257, 316, 437


def failing(*calls):
    """A preexec_fn after which each (system call, argument, its bits or None for any, errno) fails."""
    if platform.machine() != "x86_64":
        pytest.skip("has the call numbers of x86-64")
    load, if_equal, if_set, answer = 0x20, 0x15, 0x45, 0x06
    program = []
    for number, argument, bits, cause in calls:
        program += [(load, 0, 0, 0), (if_equal, 0, 3, number), (load, 0, 0, 16 + 8 * argument)]
        program += [(if_set, 0, int(bool(bits)), bits or 0), (answer, 0, 0, 0x50000 | cause)]
    program.append((answer, 0, 0, 0x7FFF0000))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    prctl, no_new_privileges, set_seccomp = ctypes.CDLL(None).prctl, 38, 22

    def install():
        assert prctl(no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
        assert (
            prctl(set_seccomp, ctypes.c_ulong(2), struct.pack("HP", len(program), ctypes.addressof(code)))
            == 0
        )

    return install


@pytest.mark.parametrize("like", ["fuse", "nfs"])
def test_file_system_without_nameless_files(root, folder, tmp_path, volume, like):
    calls = [(OPENAT, 2, os.O_TMPFILE & ~os.O_DIRECTORY, errno.EOPNOTSUPP)]
    calls += [(RENAMEAT2, 4, 1, errno.EINVAL)] * (like == "nfs")
    with daemon_with(root, tmp_path, popen={"preexec_fn": failing(*calls)}) as daemon:
        for overwrite in ("false", "true"):
            run(daemon, "riesz", folder / "in.npy", folder / "out.npy", overwrite=overwrite).ok()
            assert_right(np.load(folder / "out.npy"), "riesz", volume)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (8192, 8192))
        run(daemon, "riesz", folder / "in.npy", folder / "cut.npy").problem(507)
    assert names(folder) == ["in.npy", "out.npy"]


def test_roots_need_openat2(freqnormd, root):
    arguments, old_kernel = (
        ("--check-config", "--listen", "unix:a"),
        failing((OPENAT2, 0, None, errno.ENOSYS)),
    )
    done = freqnormd(*arguments, "--roots", root, preexec_fn=old_kernel)
    assert done.returncode == 2 and "openat2" in done.stderr
    assert freqnormd(*arguments, preexec_fn=old_kernel).returncode == 0


def test_roots_must_be_folders_by_absolute_paths(freqnormd, folder):
    for roots, words in ((".", "absolute"), (folder / "absent", "No such"), (folder / "in.npy", "Not a dir")):
        done = freqnormd("--listen", "unix:a", "--roots", roots)
        assert done.returncode == 2 and words in done.stderr


def test_roots_are_not_served_to_everyone(freqnormd, root, tmp_path):
    for arguments in (["127.0.0.1:0"], ["127.0.0.1:0", "--allow-anonymous"], ["unix:open"]):
        done = freqnormd("--engine", "cpu", "--roots", root, "--listen", *arguments, umask=0)
        assert done.returncode == 2 and "token_file" in done.stderr
    assert not names(tmp_path)


def test_private_unix_socket_stands_in_for_a_token(start_daemon, root, folder, volume, tmp_path):
    start_daemon(listen="unix:socket", roots=root, popen={"umask": 0o007, "cwd": tmp_path})
    url = f"http://localhost/v1/riesz?in={folder}/in.npy&out={folder}/out.npy"
    done = curl("-fXPOST", "--unix-socket", "socket", url, cwd=tmp_path)
    assert json.loads(done.stdout)["operation"] == "riesz"
    assert_right(np.load(folder / "out.npy"), "riesz", volume)


def test_reply_is_as_openapi_describes_it(server, folder):
    jsonschema = pytest.importorskip("jsonschema")
    document = server.get("/openapi.json").json
    for operation, out in (("whiten", "a.npy"), ("spectrum", "a.csv")):
        job = document["paths"][f"/v1/{operation}"]["post"]
        assert {"in", "out", "overwrite"} <= {parameter["name"] for parameter in job["parameters"]}
        schema = job["responses"]["200"]["content"]["application/json"]["schema"]
        reply = run(server, operation, folder / "in.npy", folder / out)
        jsonschema.validate(reply.json, schema | {"components": document["components"]})
