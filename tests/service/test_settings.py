"""Where settings come from, and how a bad one stops the start."""

import json
import os
import re
import socket
import subprocess

import pytest

from probes import curl
from support.environment import BINARY, ROOT


def resolved(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_stops(done, *words):
    assert done.returncode != 0 and not done.stdout
    for word in words:
        assert word in done.stderr, done.stderr


def test_shipped_file_holds_every_setting_at_its_default(freqnormd):
    shipped = ROOT / "config/freqnormd.json"
    defaults = resolved(freqnormd("--check-config"))
    assert resolved(freqnormd("--config", shipped, "--check-config")) == defaults
    assert (defaults["listen"], defaults["engine"]) == ("127.0.0.1:8340", "auto")
    in_help = {
        flag.replace("-", "_") for flag in re.findall(r"^  --([a-z-]+)", freqnormd("--help").stdout, re.M)
    }
    assert set(json.loads(shipped.read_text())) == in_help


def test_budget_beyond_the_machine_is_warned_of(freqnormd):
    assert "killed" in freqnormd("--memory-bytes", "500T", "--check-config").stderr
    assert not freqnormd("--check-config").stderr


def test_manual_lists_every_setting():
    manual = (ROOT / "docs/operations.md").read_text()
    for name in json.loads((ROOT / "config/freqnormd.json").read_text()):
        assert f"| `{name}`" in manual


def test_defaults_come_from_the_machine(freqnormd):
    one_cpu = {min(os.sched_getaffinity(0))}
    settings = resolved(freqnormd("--check-config", preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)))
    assert settings["threads"] == 1
    assert 0 < settings["memory_bytes"] <= 0.76 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    assert settings["max_body_bytes"] == settings["memory_bytes"] // 2


@pytest.mark.parametrize(
    "files",
    [
        "echo 2147483648 >memory.max; echo max >memory.high; echo '50000 100000' >cpu.max",
        "echo max >memory.max; echo 2147483648 >memory.high; echo '100000 100000' >cpu.max",
    ],
)
def test_defaults_come_from_the_cgroup(files):
    """In a mount namespace of its own, where the root cgroup is a folder with these files."""
    enter = "mount -t tmpfs tmpfs /sys/fs/cgroup && cd /sys/fs/cgroup || exit 77"
    script = f'{enter}; {files}; exec "$0" --check-config'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, BINARY]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 77 or done.stderr.startswith("unshare:"):
        pytest.skip("needs a mount namespace")
    assert (resolved(done)["memory_bytes"], resolved(done)["threads"]) == (1 << 30, 1)


def test_flags_override_the_environment_which_overrides_the_file(freqnormd, tmp_path):
    (tmp_path / "s.json").write_text('{"max_jobs": 1, "threads": 1, "streams": 1, "devices": [0, 0]}')
    env = os.environ | {"FREQNORM_THREADS": "2", "FREQNORM_STREAMS": "2", "FREQNORM_URL": "a client's"}
    settings = resolved(freqnormd("--streams=3", "--check-config", "--config", "s.json", env=env))
    assert [settings[name] for name in ("max_jobs", "threads", "streams", "devices")] == [1, 2, 3, "0,0"]


def test_resolved_settings_are_a_valid_file(freqnormd, tmp_path):
    first = freqnormd("--check-config", "--memory-bytes", "1.5G", "--allow-anonymous")
    assert resolved(first)["memory_bytes"] == 3 << 29
    (tmp_path / "s.json").write_text(first.stdout)
    assert resolved(freqnormd("--check-config", "--config", "s.json")) == resolved(first)


def test_file_saved_on_windows_is_read(freqnormd, tmp_path):
    (tmp_path / "s.json").write_bytes(b'\xef\xbb\xbf{\r\n "max_body_bytes": 2e9\r\n}\r\n')
    assert resolved(freqnormd("--check-config", "--config", "s.json"))["max_body_bytes"] == 2_000_000_000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"listen": "unix:engin",\n"engin": "cpu"\n}', ["line 3", "engin", "did you mean engine"]),
        ('{\n"colour": null}', ["line 2", "colour", "memory_bytes"]),
        ('{"engine": "cpu",\n\n\n"threads" : -2}', ["line 4", "threads", "-2"]),
        ('{"threads": 1.5}', ["line 1", "threads"]),
        ('{"engine": "gpu"}', ["engine", "auto, cuda, cpu"]),
        ('{"listen": {"port": 1}}', ["listen"]),
        ('{\n"listen": "8340"}', ["line 2", "listen", "HOST:PORT"]),
        ('{\n\n"devices": "first"}', ["line 3", "devices"]),
        ('{"token_file": ""}', ["token_file", "empty"]),
        ('{"threads": 1,\n"threads": 2}', ["line 2", "duplicate", "threads"]),
        ('{"threads": 1,\n}', ["line 2", "JSON"]),
        ("[]", ["object"]),
    ],
)
def test_bad_file_is_named_with_its_key_and_line(freqnormd, tmp_path, text, words):
    (tmp_path / "s.json").write_text(text)
    assert_stops(freqnormd("--config", "s.json"), "s.json", *words)


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["--memory-bytes", "lots"], "memory_bytes"),
        (["--max-body", "1G"], "--max-body"),
        (["--threads"], "threads"),
        (["--listen", "8340"], "HOST:PORT"),
        (["--listen", "127.0.0.1:70000"], "65535"),
        (["--listen", "unix:" + "x" * 200], "listen"),
        (["--memory-bytes", "8"], "add a unit"),
        (["--config", "absent.json"], "absent.json"),
        (["--token-file", "absent"], "token_file"),
        (["--tls-cert-file", "cert.pem"], "tls_key_file"),
        (["serve"], "--help"),
    ],
)
def test_bad_flag_is_named(freqnormd, arguments, word):
    assert_stops(freqnormd("--check-config", *arguments), word)


@pytest.mark.parametrize("variable", ["FREQNORM_THREADS", "FREQNORM_TOKENFILE"])
def test_bad_variable_is_named(freqnormd, variable):
    assert_stops(freqnormd("--check-config", env=os.environ | {variable: "many"}), variable)


def test_port_in_use_stops_the_start(freqnormd):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_stops(freqnormd("--listen", f"127.0.0.1:{taken.getsockname()[1]}"), "in use")


def test_unix_socket_replaces_a_stale_one_only(start_daemon, freqnormd, tmp_path, body):
    here = {"cwd": tmp_path}
    start_daemon(listen="unix:s", popen=here).kill()
    daemon = start_daemon(listen="unix:s", popen=here)
    assert_stops(freqnormd("--listen", "unix:s"), "in use")
    result = curl(
        "-f", "--unix-socket", "s", "--data-binary", "@-", "http://any/v1/riesz", input=body, **here
    )
    assert result.stdout.startswith(b"\x93NUMPY")
    daemon.stop()
    assert not (tmp_path / "s").exists()

    (tmp_path / "s").write_text("precious")
    assert_stops(freqnormd("--listen", "unix:s"), "in use")
    assert (tmp_path / "s").read_text() == "precious"
