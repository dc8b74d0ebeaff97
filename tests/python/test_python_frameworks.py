"""CuPy, PyTorch and JAX, each where it is installed."""

import os

import numpy as np
import pytest

from support.volumes import noise

pytestmark = pytest.mark.unsanitized
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

VOLUME = noise((20, 24, 32), 0)
MASK = np.indices(VOLUME.shape)[2] > 3
ON_GPU = [pytest.param(place, marks=pytest.mark.gpu) for place in ("cupy cuda", "torch cuda", "jax cuda")]


@pytest.fixture(params=["torch cpu", "jax cpu", *ON_GPU])
def put(request):
    name, device = request.param.split()
    framework = pytest.importorskip(name)
    return {
        "cupy": lambda array: framework.array(array, order="C"),
        "torch": lambda array: framework.tensor(array, device=device),
        "jax": lambda array: framework.device_put(array, framework.devices(device)[0]),
    }[name]


def assert_close(result, wanted):
    np.testing.assert_allclose(np.array(result.tolist()), wanted, atol=2e-3 * np.abs(wanted).max())


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [("riesz", {}), ("normalize", {}), ("filter", {"lowpass": 4, "dtype": "float16"})],
)
def test_the_result_is_of_the_same_kind_and_place(freqnorm, put, operation, arguments):
    array, wanted = put(VOLUME), freqnorm.run(operation, VOLUME, **arguments)
    result = freqnorm.run(operation, array, **arguments)
    freqnorm.run(operation, -array, **arguments)  # must not get the same memory
    assert (type(result), result.device, result.dtype) == (type(array), array.device, put(wanted).dtype)
    assert_close(result, wanted)


def test_views_and_integers(freqnorm, put):
    counts = (100 * VOLUME).astype(np.int16)
    result = freqnorm.riesz(put(counts).swapaxes(0, 2)[1::2, 3:])
    assert_close(result, freqnorm.riesz(counts.swapaxes(0, 2)[1::2, 3:]))


def test_masks_and_tables(freqnorm, put):
    for volume, mask in (put(VOLUME), put(MASK)), (put(VOLUME), MASK), (VOLUME, put(MASK)):
        assert_close(freqnorm.whiten(volume, mask), freqnorm.whiten(VOLUME, MASK))
    assert_close(freqnorm.spectrum(put(VOLUME))["power"], freqnorm.spectrum(VOLUME)["power"])


def test_what_cannot_be_used_is_named(freqnorm, put):
    with pytest.raises(ValueError, match="complex"):
        freqnorm.riesz(put(VOLUME.astype(np.complex64)))
    with pytest.raises(ValueError, match="0 voxels"):
        freqnorm.whiten(put(VOLUME), put(MASK[:0]))


def test_torch_gradients_are_not_lost_silently(freqnorm):
    torch = pytest.importorskip("torch")
    tensor = torch.nn.Parameter(torch.tensor(VOLUME).bfloat16())
    with pytest.raises(ValueError, match="detach"):
        freqnorm.riesz(tensor)
    with torch.no_grad():
        assert_close(freqnorm.riesz(tensor), freqnorm.riesz(tensor.float().numpy()))


def test_jax_tracers_are_refused(freqnorm):
    with pytest.raises(TypeError, match="pure_callback"):
        pytest.importorskip("jax").jit(lambda array: freqnorm.riesz(2 * array))(VOLUME)


@pytest.mark.gpu
def test_cupy_flipped_views(freqnorm):
    array = pytest.importorskip("cupy").asarray(VOLUME)
    assert_close(freqnorm.riesz(array[::-1, :, ::-2]), freqnorm.riesz(VOLUME[::-1, :, ::-2]))


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_it_runs_behind_the_work_on_the_callers_stream(freqnorm, name):
    framework = pytest.importorskip(name)
    if name == "cupy":
        stream, place = framework.cuda.Stream(non_blocking=True), {}
    else:
        stream, place = framework.cuda.stream(framework.cuda.Stream()), {"device": "cuda"}
    with stream:
        source, ballast = framework.asarray(VOLUME, **place), framework.zeros(1 << 28, **place)
        array = 0 * source
        freqnorm.riesz(array)  # planning would give the stream time to catch up
        for _ in range(100):
            ballast += 1
        array += source
        assert_close(freqnorm.riesz(array), freqnorm.riesz(VOLUME))
