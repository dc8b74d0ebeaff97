"""Volumes too large for the reference, streamed both ways and checked against two small results."""

import numpy as np
import pytest

from support import reference
from support.accuracy import assert_near
from support.client import query

ON_A_LARGE_GPU = [pytest.mark.gpu, pytest.mark.huge]


@pytest.mark.parametrize(
    ("shape", "period"),
    [
        pytest.param((168, 160, 180), (7, 10, 12), id="small"),
        pytest.param((1024, 1024, 1024), (8, 16, 32), id="1024 cubed", marks=ON_A_LARGE_GPU),
        pytest.param((1344, 1280, 1260), (7, 10, 12), id="past 2^31 voxels", marks=ON_A_LARGE_GPU),
    ],
)
def test_riesz_of_a_tiled_block_plus_a_profile(start_daemon, shape, period):
    # The block mixes all axes. The profile along z never repeats, so a slice in the wrong place shows.
    nz, ny, nx = shape
    random = np.random.default_rng(0)
    block, profile = random.integers(0, 128, period, np.uint8), random.integers(0, 128, (nz, 1, 1), np.uint8)
    repeats = (1, ny // period[1], nx // period[2])
    slab, slab_result = (np.tile(values, repeats) for values in (block, reference.riesz(block, "z")[0]))
    profile_result = reference.riesz(profile, "z")[0]

    connection = start_daemon(max_body_bytes="4G").connect()
    path = "/v1/riesz" + query({"nx": nx, "ny": ny, "nz": nz, "input_dtype": "uint8", "outputs": "z"})
    slices = ((slab[z % period[0]] + profile[z]).data for z in range(nz))
    connection.request("POST", path, slices, {"Content-Length": nx * ny * nz})
    with connection.getresponse() as response:
        assert response.status == 200, response.read()
        result = np.empty((ny, nx), np.float32)
        for z in range(nz):
            assert response.readinto(result.data.cast("B")) == result.nbytes
            if z % 37 == 0 or z >= nz - 2:
                assert_near(result, slab_result[z % period[0]] + profile_result[z], what=f"slice {z}")
        assert not response.read()
    connection.close()
