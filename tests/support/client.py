"""A small HTTP client for the daemon: arrays in, arrays out."""

import http.client
import io
import json
import secrets
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

import numpy as np

TIMEOUT_SECONDS = 300  # only ends a hang; far above any job on a loaded machine


def npy_bytes(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def file_bytes(volume):
    """An array as an npy file; anything else is taken for a file already."""
    return npy_bytes(volume) if isinstance(volume, np.ndarray) else volume


def multipart(files, fields=None):
    """The body and the headers of a form."""
    boundary = secrets.token_hex(16)
    entries = [(f'name="{name}"', str(value).encode()) for name, value in (fields or {}).items()]
    entries += [(f'name="{name}"; filename="{name}"', file_bytes(file)) for name, file in files.items()]
    pieces = []
    for names, content in entries:
        pieces += [f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode(), content]
        pieces.append(b"\r\n")
    pieces.append(f"--{boundary}--\r\n".encode())
    return b"".join(pieces), {"Content-Type": f"multipart/form-data; boundary={boundary}"}


def query(parameters):
    """A query string in which lists are joined by commas and None is left out."""
    given = {
        name: ",".join(value) if isinstance(value, list | tuple) else value
        for name, value in parameters.items()
        if value is not None
    }
    return "?" + urlencode(given, safe=",") if given else ""


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def __repr__(self):
        return f"Reply({self.status}, {self.body[:1200]!r})"

    def ok(self):
        assert self.status == 200, self
        return self

    @property
    def array(self):
        return np.load(io.BytesIO(self.ok().body))

    @property
    def json(self):
        return json.loads(self.ok().body)

    @property
    def text(self):
        return self.ok().body.decode()

    @property
    def info(self):
        return json.loads(self.headers["Freqnorm-Info"])

    def problem(self, status, *words):
        """Checks that this is a problem document with that status, whose detail has all the words."""
        assert self.status == status, self
        assert self.headers.get_content_type() == "application/problem+json"
        document = json.loads(self.body)
        assert document["code"]
        for word in words:
            assert word.lower() in document["detail"].lower(), document
        return document


class Client:
    """Opens one connection for each request, so threads may share it."""

    def __init__(self, url, headers=None):
        self.url = url
        self.headers = headers or {}

    @property
    def host(self):
        return urlsplit(self.url).hostname

    @property
    def port(self):
        return urlsplit(self.url).port

    def connect(self):
        return http.client.HTTPConnection(self.host, self.port, timeout=TIMEOUT_SECONDS)

    def request(self, method, path, body=None, headers=None):
        connection = self.connect()
        try:
            connection.request(method, path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, /, **parameters):
        return self.request("GET", path + query(parameters))

    def post(self, operation, volume=None, /, *, reference=None, mask=None, **parameters):
        """Runs a job. Each part is an array or a file's bytes; with more than a volume it sends a form."""
        path = f"/v1/{operation}{query(parameters)}"
        parts = {"volume": volume, "reference": reference, "mask": mask}
        if reference is None and mask is None:
            return self.request("POST", path, file_bytes(volume))
        return self.request("POST", path, *multipart({n: p for n, p in parts.items() if p is not None}))
