"""The Riesz transform as a service on aiohttp, uvloop and CuPy: npy in, npy out.

    python -m bench.peers.service PORT

Port 0 takes a free one. It prints the port once it is warm; further processes can share it.
"""

import asyncio
import functools
import io
import socket
import sys

import cupy
import cupyx
import numpy as np
import uvloop
from aiohttp import web

from bench.peers.with_cupy import Peer
from bench.workload import MRI, Shape

WRITE_BYTES = 1 << 21

peer_for = functools.cache(Peer)


def riesz(volume: np.ndarray) -> np.ndarray:
    channels = peer_for(Shape(*volume.shape[::-1])).riesz(cupy.asarray(volume, np.float32))
    result = cupyx.empty_pinned((len(channels), *volume.shape), np.float32)
    for channel, place in zip(channels, result, strict=True):
        channel.get(out=place)
    return result


async def handle(request: web.Request) -> web.StreamResponse:
    body = await request.read()
    result = await asyncio.to_thread(lambda: riesz(np.load(io.BytesIO(body))))
    header, voxels = io.BytesIO(), result.data.cast("B")
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(result))
    response = web.StreamResponse(headers={"Content-Length": str(header.tell() + len(voxels))})
    await response.prepare(request)
    await response.write(header.getvalue())
    for start in range(0, len(voxels), WRITE_BYTES):
        await response.write(voxels[start : start + WRITE_BYTES])
    return response


def main(port: str) -> None:
    riesz(np.zeros(MRI.zyx, np.float32))
    listener = socket.create_server(("127.0.0.1", int(port)), reuse_port=True)
    print(listener.getsockname()[1], flush=True)
    application = web.Application(client_max_size=1 << 33)
    application.router.add_route("*", "/v1/riesz", handle)
    web.run_app(application, sock=listener, loop=uvloop.new_event_loop(), print=None, access_log=None)


if __name__ == "__main__":
    main(*sys.argv[1:])
