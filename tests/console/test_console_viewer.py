"""Looking at slices in the console, with the mouse and with the keyboard alone."""

import numpy as np
import pytest

from support import reference
from support.client import npy_bytes
from support.volumes import scene

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.unsanitized

VOLUME = scene((10, 12, 14))
BRIGHTEST_PIXEL = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const at = data.findIndex((value, i) => i % 4 === 0 && value === 255) / 4;
    return [at % canvas.width, Math.floor(at / canvas.width)];
}"""


def test_both_views_follow_the_sliders_the_wheel_and_a_click(console):
    page, wanted = console.page, reference.riesz(VOLUME)
    console.drop(VOLUME)
    console.choose("riesz")
    console.run()
    assert console.cursor == (5, 6, 7)
    page.locator("#result-view .slice").first.click(position={"x": 2, "y": 2})
    assert console.cursor == (5, 11, 0)
    page.mouse.wheel(0, 100)
    expect(page.get_by_label("z slice")).to_have_value("4")
    page.get_by_label("x slice").fill("9")
    assert console.value("input") == pytest.approx(VOLUME[4, 11, 9], abs=1e-3)
    assert console.value("result") == pytest.approx(wanted[0, 4, 11, 9], abs=1e-3)
    before = console.text("#result-view .value")
    page.select_option("#channel", "z")
    expect(page.locator("#result-view .value")).not_to_have_text(before)
    assert console.value("result") == pytest.approx(wanted[2, 4, 11, 9], abs=1e-3)


def test_slices_have_their_axes_and_true_proportions(console):
    volume = np.zeros((10, 12, 14), np.float32)
    volume[5, 10, 3] = volume[8, 6, 12] = volume[2, 1, 7] = 1
    console.choose("riesz", dz=3)
    console.drop(volume)
    canvases = console.page.locator("#input-view canvas").all()
    assert [canvas.evaluate(BRIGHTEST_PIXEL) for canvas in canvases] == [[3, 1], [12, 1], [1, 7]]
    boxes = [canvas.bounding_box() for canvas in canvases]
    assert [box["width"] / box["height"] for box in boxes] == pytest.approx([14 / 12, 14 / 30, 12 / 30], 0.02)


def test_frames_and_higher_orders_can_be_chosen(console):
    console.choose("riesz", frames="first", outputs="xy")
    console.drop(np.stack([VOLUME, -3 * VOLUME]))
    console.run()
    first = console.value("input"), console.value("result")
    assert first[1] == pytest.approx(
        console.daemon.post("riesz", VOLUME, outputs="xy").array[5, 6, 7], abs=1e-3
    )
    console.page.locator("#frame").fill("1")
    expect(console.page.locator("#input-view .value")).to_contain_text("-")
    assert (console.value("input"), console.value("result")) == pytest.approx(-3 * np.array(first), abs=1e-2)


@pytest.mark.parametrize("shape", [(1, 9, 11), (9, 1, 11), (1, 1, 5000), (1, 1, 1)])
def test_a_flat_volume_has_one_slice(console, shape):
    volume = scene(shape)
    console.drop(volume)
    console.run()
    assert console.error is None
    assert console.page.locator("#viewer .slice:visible").count() == 2
    assert console.value("input") == pytest.approx(volume[console.cursor], abs=1e-3)


def test_a_result_is_marked_when_the_form_no_longer_matches(console):
    console.drop(VOLUME)
    console.run()
    assert not console.page.is_visible("#stale")
    console.page.get_by_label("scales").fill("3")
    assert console.page.is_visible("#stale")
    console.drop(2 * VOLUME)
    assert not console.page.is_visible("#result-view")


def test_the_keyboard_alone_does_the_whole_job(console):
    page, keys = console.page, console.page.keyboard

    def tab_to(selector):
        for _ in range(80):
            keys.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    with page.expect_file_chooser() as chooser:
        tab_to("#choose")
        keys.press("Enter")
    chooser.value.set_files({"name": "volume.npy", "mimeType": "", "buffer": npy_bytes(VOLUME)})
    page.wait_for_selector("#input-view")
    tab_to("#operation-1")
    keys.press("f")
    tab_to("#filter-lowpass-field")
    keys.type("4\n")
    console.settle()
    tab_to("[aria-label='y slice']")
    keys.press("End")
    keys.press("ArrowLeft")
    wanted = console.daemon.post("filter", VOLUME, lowpass=4)
    assert console.value("result") == pytest.approx(wanted.array[5, 10, 7], abs=1e-3)
    tab_to("#download")
    with page.expect_download() as started:
        keys.press("Enter")
    assert started.value.path().read_bytes() == wanted.body
