"""Public scans and maps, whose steep spectra and flat backgrounds no generated volume quite has."""

import numpy as np
import pytest

from support.accuracy import assert_right, result_of
from support.environment import shared_path

nibabel = pytest.importorskip("nibabel")


@pytest.mark.parametrize("operation", ["monogenic", "congruency", "whiten", "spectrum"])
@pytest.mark.parametrize("name", ["anatomical.nii", "S0_10slices.nii.gz", "example_ct_sm.nii.gz"])
def test_default_jobs_on_a_real_scan(daemon, name, operation):
    path = shared_path("volumes") / name
    image = nibabel.load(path)
    reply = daemon.post(operation, path.read_bytes(), format="json" if operation == "spectrum" else "npy")
    assert_right(result_of(reply), operation, np.squeeze(image.get_fdata()).T, steps=image.affine[:3, :3])
