"""Jobs sent as forms."""

import json

import numpy as np
import pytest
import requests

from probes import RawRequest, curl
from support.accuracy import assert_right
from support.client import multipart
from support.volumes import noise


def test_curl_sends_parts_and_parameters_in_any_order(daemon, tmp_path, volume):
    other = volume + noise(volume.shape, 1)
    np.save(tmp_path / "a.npy", volume)
    np.save(tmp_path / "b; name=mask.npy", other)
    fields = ['reference=@"b; name=mask.npy"', "dx=2", "volume=@a.npy", "dy=3"]
    done = curl("-f", *(f"-F{field}" for field in fields), f"{daemon.url}/v1/fsc?dz=4", cwd=tmp_path)
    assert_right(json.loads(done.stdout), "fsc", volume, reference=other, dx=2, dy=3, dz=4)


def test_requests_may_send_parameters_as_files(daemon, volume, body):
    with requests.Session() as session:
        session.trust_env = False
        reply = session.post(f"{daemon.url}/v1/spectrum", files={"volume": body, "spacing": "2"})
    assert_right(reply.json(), "spectrum", volume, spacing=2)


def test_bad_parameter_sent_as_a_file_is_told_its_range(daemon, body):
    daemon.request("POST", "/v1/riesz", *multipart({"volume": body, "pad": b"-1"})).problem(400, "pad", "512")


@pytest.mark.parametrize(
    ("fields", "query", "part"),
    [
        (["volume=a.npy", "reference=@a.npy"], "", "volume"),
        (["volume=@a.npy", "reference=données.npy"], "", "reference"),
        (["volume=a.raw", "reference=@a.npy"], "?nx=8&ny=8&nz=8", "volume"),
    ],
)
def test_name_in_place_of_a_file_is_told_the_spelling(daemon, tmp_path, volume, fields, query, part):
    np.save(tmp_path / "a.npy", volume)
    done = curl(*(f"-F{field}" for field in fields), f"{daemon.url}/v1/fsc{query}", cwd=tmp_path)
    problem = json.loads(done.stdout)
    assert problem["status"] == 400 and problem["detail"].endswith(f"curl -F {part}=@FILE")


def test_own_file_named_in_the_query_is_told_the_spelling(daemon, body):
    daemon.request("POST", "/v1/whiten?mask=a.npy", body).problem(403, "curl -F mask=@FILE")


def test_form_in_other_legal_spellings(daemon, volume, body):
    form = (
        b"a preamble\r\n--a b \r\ncontent-type: x/y\r\ncontent-disposition: form-data;NAME=volume\r\n\r\n"
        + body
        + b"\r\n--a b--an epilogue"
    )
    headers = {"Content-Type": 'Multipart/Form-Data; charset=utf-8; boundary="a b"'}
    assert_right(daemon.request("POST", "/v1/riesz", form, headers).array, "riesz", volume)


def test_form_arrives_in_tiny_chunks(daemon, volume):
    form, headers = multipart({"volume": volume}, {"outputs": "y"})
    chunks = (form[start : start + 7] for start in range(0, len(form), 7))
    assert_right(daemon.request("POST", "/v1/riesz", chunks, headers).array, "riesz", volume, outputs="y")


@pytest.mark.parametrize(
    ("parts", "fields", "query", "words"),
    [
        (["file"], {}, "", ["file", "volume"]),
        (["volume"], {"volume": "again"}, "", ["volume", "twice"]),
        (["volume"], {"pda": 2}, "", ["pda", "pad"]),
        (["volume"], {"pad": 2}, "?pad=2", ["pad"]),
        (["volume", "mask"], {}, "", ["mask"]),
        ([], {"pad": 2}, "", ["volume"]),
    ],
)
def test_wrong_part_or_field_is_named(daemon, body, parts, fields, query, words):
    daemon.request("POST", "/v1/riesz" + query, *multipart(dict.fromkeys(parts, body), fields)).problem(
        400, *words
    )


def test_damaged_form_is_named(daemon, body):
    form, headers = multipart({"volume": body})
    for sent, content_type, word in [
        (form[:-20], headers["Content-Type"], "cut short"),
        (body, headers["Content-Type"], "boundary"),
        (form, "multipart/form-data", "boundary"),
        (form.replace(b' name="volume";', b""), headers["Content-Type"], "no name"),
        (form.replace(b"form-data", b"x" * 9000), headers["Content-Type"], "headers"),
    ]:
        daemon.request("POST", "/v1/riesz", sent, {"Content-Type": content_type}).problem(400, word)


def test_bad_field_is_refused_before_the_file_has_come(daemon, body):
    form, headers = multipart({"volume": body}, {"pad": -1})
    with RawRequest(daemon, "/v1/riesz", len(form), [f"Content-Type: {headers['Content-Type']}"]) as request:
        request.send(form[:1000]).reply().problem(400, "pad")
