"""Scans, with their steep spectra and flat backgrounds: generated ones, and public files."""

import numpy as np
import pytest

from support.accuracy import assert_right, result_of
from support.nifti_scans import scan

pytestmark = pytest.mark.unsanitized

SCANS = [
    "stripped head",
    "thick slices",
    "body CT",
    "anatomical.nii",
    "S0_10slices.nii.gz",
    "example_ct_sm.nii.gz",
]


@pytest.mark.parametrize("operation", ["grid", "riesz", "monogenic", "congruency", "whiten", "spectrum"])
@pytest.mark.parametrize("name", SCANS)
def test_default_jobs_on_a_scan(daemon, name, operation):
    image = scan(name)
    reply = daemon.post(operation, image.to_bytes(), format="json" if operation == "spectrum" else "npy")
    assert_right(result_of(reply), operation, np.squeeze(image.get_fdata()).T, steps=image.affine[:3, :3])
