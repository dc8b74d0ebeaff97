"""Strong edges hide weak ones nearby from congruency, and `clip` brings those back."""

import numpy as np
import pytest
from scipy import ndimage

from support.environment import shared_path
from support.volumes import noise

pytestmark = pytest.mark.unsanitized


def rim(inside):
    return inside & ~ndimage.binary_erosion(inside, border_value=1)


def edges_in(daemon, body, **parameters):
    return daemon.post("congruency", body, format="npy", **parameters).array > 0.1


def recall(edges, truth):
    """The share of the true edge that has one of `edges` within a voxel."""
    return ndimage.binary_dilation(edges)[truth].mean()


def simulated_ct():
    """Muscle in air, with a bone, and an organ of 60 HU more that comes within 4 voxels of both."""
    z, y, x = np.indices((32, 96, 96))
    body, bone = np.hypot(y - 48, x - 48) < 42, np.hypot(y - 48, x - 66) < 9
    organ = np.sqrt((z - 16) ** 2 + (y - 48) ** 2 + (x - 31) ** 2) < 21
    tissues = np.select([bone, organ, body], [1000.0, 100.0, 40.0], -1000.0)
    scan = ndimage.gaussian_filter(tissues, 0.5) + 8 * noise(body.shape)
    return scan.round().astype("i2"), tissues, rim(organ)


def test_a_window_finds_an_organ_between_bone_and_air(daemon):
    scan, tissues, organ = simulated_ct()
    plain, windowed = edges_in(daemon, scan), edges_in(daemon, scan, clip="0,140")
    uniform = ndimage.maximum_filter(tissues, 7) == ndimage.minimum_filter(tissues, 7)
    assert recall(plain, organ) < 0.1
    assert recall(windowed, organ) > 0.95
    assert windowed[uniform].mean() < 0.01


def test_a_window_finds_where_fat_meets_muscle_in_a_real_ct(daemon):
    path = shared_path("volumes") / "example_ct_sm.nii.gz"
    scan = pytest.importorskip("nibabel").load(path).get_fdata().T
    truth = rim(scan > -30) & ~ndimage.binary_dilation((scan < -200) | (scan > 200), iterations=2)
    plain, windowed = (edges_in(daemon, path.read_bytes(), clip=clip) for clip in (None, "-100,150"))
    assert recall(plain, truth) < 0.3
    assert recall(windowed, truth) > 0.6
