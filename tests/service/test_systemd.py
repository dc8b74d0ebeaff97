"""The shipped units: checked offline, and with FREQNORM_TEST_SYSTEMD set, run by a real systemd."""

import io
import os
import re
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from probes import eventually
from support.accuracy import assert_right
from support.client import TIMEOUT_SECONDS
from support.environment import BINARY, ROOT

pytestmark = [
    pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd"),
    pytest.mark.unsanitized,
]

TOKEN = "from-the-credstore"
URL = "http://127.0.0.1:8340"
SUPPORTING_UNITS = {
    "sysinit.target": "[Unit]\nWants=systemd-journald.service\nAfter=systemd-journald.service\n",
    "basic.target": "[Unit]\nRequires=sysinit.target\n",
    "test.target": "[Unit]\nRequires=basic.target freqnormd.socket\n",
    "systemd-journald.socket": "[Unit]\nDefaultDependencies=no\n[Socket]\nPassCredentials=yes\n"
    "ListenStream=/run/systemd/journal/stdout\nListenDatagram=/run/systemd/journal/socket\n",
    "systemd-journald.service": "[Unit]\nDefaultDependencies=no\nRequires=systemd-journald.socket\n"
    "[Service]\nType=notify\nStandardOutput=null\nExecStart=/usr/lib/systemd/systemd-journald\n",
}


def units_for(binary):
    """The shipped units with the program at another path, as `make install` writes them."""
    return {
        unit.name: unit.read_text().replace("/usr/bin/freqnormd", str(binary))
        for unit in (ROOT / "systemd").glob("freqnormd.*")
    }


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return [folder / name for name in files]


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True, check=False)


def test_units_verify_cleanly(tmp_path):
    done = analyze("verify", "--recursive-errors=no", "--man=no", *write_files(tmp_path, units_for(BINARY)))
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_units_command_listens_nowhere_without_a_socket(freqnormd):
    command = re.search(r"^ExecStart=\S+ (.*)", (ROOT / "systemd/freqnormd.service").read_text(), re.M)[1]
    arguments = command.replace("/etc/freqnorm", str(ROOT / "config")).split()
    done = freqnormd(*arguments, "--listen", "127.0.0.1:0")
    assert done.returncode == 2 and "freqnormd.socket" in done.stderr


def test_exposure_is_2_or_less():
    report = analyze("security", "--offline=true", ROOT / "systemd/freqnormd.service").stdout
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0


class Machine:
    """Runs commands in the namespaces of the systemd with that process id."""

    def __init__(self, pid):
        self.enter = ["nsenter", f"--target={pid}", "--all"]

    def run(self, *command, check=True, **options):
        done = subprocess.run(
            [*self.enter, *command], capture_output=True, timeout=TIMEOUT_SECONDS, check=False, **options
        )
        assert not check or done.returncode == 0, (done.stderr, self.journal())
        return done.stdout

    def curl(self, path, *arguments, **options):
        authorization = f"Authorization: Bearer {TOKEN}"
        return self.run(
            "curl", "-qsS", "--noproxy", "*", "-H", authorization, *arguments, URL + path, **options
        )

    def show(self, name, unit="freqnormd.service"):
        return self.run("systemctl", "show", "--value", "-p", name, unit, check=False).decode().strip()

    def journal(self, *arguments):
        return self.run("journalctl", "--output=cat", *arguments, check=False).decode()

    def assert_serves(self, volume, body):
        result = self.curl("/v1/riesz", "-f", "--data-binary", "@-", input=body)
        assert_right(np.load(io.BytesIO(result)), "riesz", volume)


@pytest.fixture
def cgroup():
    """A new cgroup below this process's own."""
    if not os.environ.get("FREQNORM_TEST_SYSTEMD"):
        pytest.skip("needs root and namespaces: make test-systemd")
    mount = re.search(r"^\S+ (\S+) cgroup2 ", Path("/proc/self/mounts").read_text(), re.M)[1]
    own = re.search(r"^0::(.*)", Path("/proc/self/cgroup").read_text(), re.M)[1]
    group = Path(mount + own, f"freqnorm-test-{os.getpid()}")
    group.mkdir()
    yield group
    eventually(lambda: "populated 0" in (group / "cgroup.events").read_text())
    for folder, _, _ in os.walk(group, topdown=False):
        Path(folder).rmdir()


@pytest.fixture
def machine(cgroup, tmp_path):
    files = tmp_path / "files"
    overrides = {"freqnormd.service.d/test.conf": "[Service]\nWatchdogSec=5\nRestartSec=0.1\n"}
    write_files(files / "etc/systemd/system", SUPPORTING_UNITS | units_for("/opt/freqnormd") | overrides)
    write_files(
        files / "etc",
        {
            "freqnorm/freqnormd.json": (ROOT / "config/freqnormd.json").read_text(),
            "systemd/journald.conf": "[Journal]\nReadKMsg=no\nAudit=\n",
        },
    )
    write_files(files, {"etc/credstore/freqnorm.token": TOKEN + "\n"})[0].chmod(0o600)
    (files / "opt").mkdir()
    shutil.copy(BINARY, files / "opt/freqnormd")

    with subprocess.Popen(
        [Path(__file__).with_name("boot_systemd.sh"), tmp_path, cgroup], umask=0o022
    ) as boot:

        def find_systemd():
            assert boot.poll() is None
            processes = cgroup / "init.scope/cgroup.procs"
            return processes.exists() and set(processes.read_text().split()) - {str(boot.pid)}

        try:
            booted = Machine(min(eventually(find_systemd), key=int))
            eventually(lambda: booted.show("ActiveState", "test.target") == "active")
            yield booted
        finally:
            boot.kill()


def test_service_starts_on_demand_in_its_sandbox(machine, volume, body):
    assert machine.show("ActiveState") == "inactive"
    machine.assert_serves(volume, body)
    assert b"unauthorized" in machine.run("curl", "-qs", "--noproxy", "*", f"{URL}/v1/info")

    pid = machine.show("MainPID")
    status = machine.run("cat", f"/proc/{pid}/status").decode()
    assert re.search(r"Uid:\s+[1-9]", status) and re.search(r"Seccomp:\s+2", status)
    assert b"CUDA_CACHE_PATH=/var/cache/freqnorm\0" in machine.run("cat", f"/proc/{pid}/environ")
    assert machine.run("stat", "-Lc%u", "/var/cache/freqnorm").strip() != b"0"
    eventually(lambda: re.search(r"^finished job=\w+ operation=riesz status=200", machine.journal(), re.M))
    eventually(lambda: "refused status=401" in machine.journal("--priority=warning"))


def test_service_keeps_to_its_socket_unit_when_that_was_stopped(machine):
    machine.run("mkdir", "/etc/systemd/system/freqnormd.socket.d", "-p")
    private = b"[Socket]\nListenStream=\nListenStream=/run/freqnorm.sock\n"
    machine.run("tee", "/etc/systemd/system/freqnormd.socket.d/private.conf", input=private)
    machine.run("systemctl", "stop", "freqnormd.socket")
    machine.run("systemctl", "daemon-reload")
    machine.run("systemctl", "start", "freqnormd.service")
    assert machine.curl("/v1/info", "-f", "--unix-socket", "/run/freqnorm.sock")
    assert not machine.curl("/healthz", check=False)


def test_manuals_drop_in_opens_the_roots(machine, volume, body):
    manual = (ROOT / "docs/operations.md").read_text()
    drop_in = re.search(r"```ini\n([^`]*FREQNORM_ROOTS[^`]*)```", manual)[1]
    machine.assert_serves(volume, body)  # so the cache is first that of a dynamic user
    machine.run("tee", "-a", "/etc/passwd", input=b"freqnormd:x:900:900::/:/bin/false\n")
    machine.run("tee", "-a", "/etc/group", input=b"freqnormd:x:900:\nscans:x:901:\n")
    machine.run("install", "-d", "-g", "scans", "-m", "770", "/srv/scans")
    machine.run("tee", "/srv/scans/in.npy", input=body)
    machine.run("tee", "/etc/systemd/system/freqnormd.service.d/roots.conf", input=drop_in.encode())
    machine.run("systemctl", "daemon-reload")
    machine.run("systemctl", "restart", "freqnormd.service")

    for _ in range(2):
        machine.curl("/v1/riesz?in=/srv/scans/in.npy&out=/srv/scans/out.npy&overwrite=true", "-fXPOST")
        assert_right(np.load(io.BytesIO(machine.run("cat", "/srv/scans/out.npy"))), "riesz", volume)
        assert machine.run("stat", "-c%U %G %a", "/srv/scans/out.npy") == b"freqnormd scans 660\n"
    assert machine.run("stat", "-Lc%U", "/var/cache/freqnorm") == b"freqnormd\n"
    machine.run("chmod", "600", "/srv/scans/in.npy")
    assert b"forbidden_path" in machine.curl("/v1/riesz?in=/srv/scans/in.npy", "-XPOST")


def test_roots_without_the_drop_in_are_told_what_is_missing(machine):
    machine.run("tee", "/etc/freqnorm/freqnormd.json", input=b'{"roots": ["/opt"]}')
    machine.run("systemctl", "start", "freqnormd.service", check=False)
    eventually(lambda: "RestrictSUIDSGID=no" in machine.journal() or machine.show("ActiveState") == "active")
    assert machine.show("ActiveState") != "active"


def test_restart_in_mid_load_loses_no_request(machine, volume, body):
    finished, served = threading.Event(), []

    def client():
        while not finished.is_set():
            machine.assert_serves(volume, body)
            served.append(1)

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client) for _ in range(7)]
        pids = set()
        try:
            for _ in range(4):
                goal = len(served) + 30
                eventually(lambda goal=goal: len(served) >= goal or any(each.done() for each in clients))
                clients.append(pool.submit(machine.curl, "/v1/riesz?fault=slow", "-fT", "-", input=body))
                pids.add(machine.show("MainPID"))
                machine.run("systemctl", "restart", "freqnormd.service")
                clients.pop().result()
        finally:
            finished.set()
        for each in clients:
            each.result()
    print(f"{len(served)} requests over {len(pids)} restarts, none lost")
    assert len(pids) == 4 and machine.show("NRestarts") == "0"


def test_failed_device_brings_a_new_process(machine, volume, body):
    assert b"device_failed" in machine.curl("/v1/riesz?fault=fatal", "-T", "-", input=body)
    eventually(lambda: machine.show("NRestarts") == "1")
    machine.assert_serves(volume, body)


def test_watchdog_is_fed_and_replaces_a_frozen_process(machine, volume, body):
    machine.assert_serves(volume, body)
    fed = machine.show("WatchdogTimestampMonotonic")
    eventually(lambda: machine.show("WatchdogTimestampMonotonic") != fed)
    assert machine.show("NRestarts") == "0"
    machine.run("systemctl", "kill", "--signal=STOP", "freqnormd.service")
    eventually(lambda: machine.show("NRestarts") == "1")
    machine.assert_serves(volume, body)
