"""The console passes on that a file's name marks a stack of images."""

import json

import pytest

from support.volumes import noise

pytestmark = pytest.mark.unsanitized

STACK = noise((5, 12, 16), 0)


@pytest.mark.parametrize("operation", ["riesz", "match"])
def test_mrcs_is_run_as_a_stack(console, operation):
    console.drop(STACK, "particles.mrcs")
    console.choose(operation)
    if operation == "match":
        console.attach("reference", STACK[0], "one.npy")
    with console.page.expect_response(lambda response: f"/v1/{operation}" in response.url) as reply:
        console.run()
    assert console.error is None
    assert json.loads(reply.value.headers["freqnorm-info"])["frames"] == 5
