"""Paths and nibabel images."""

import nibabel
import numpy as np
import pytest

from support.volumes import noise

pytestmark = pytest.mark.unsanitized

VOLUME = noise((9, 12, 14), 0)
SPACING = (3, 2, 0.5)  # z, y, x
AFFINE = np.array([[-0.5, 0, 0, 10], [0, 2, 0, -20], [0, 0, 3, 30], [0, 0, 0, 1]])


@pytest.mark.parametrize(
    "kind", [nibabel.Nifti1Image, nibabel.Nifti2Image, nibabel.MGHImage, nibabel.Nifti1Pair]
)
def test_an_image_comes_back_as_one(freqnorm, kind):
    result = freqnorm.filter(kind(VOLUME.T, AFFINE), lowpass=5)
    assert isinstance(result, nibabel.MGHImage if kind is nibabel.MGHImage else nibabel.Nifti1Image)
    np.testing.assert_allclose(result.affine, AFFINE, atol=1e-5)
    np.testing.assert_allclose(
        result.get_fdata().T, freqnorm.filter(VOLUME, lowpass=5, spacing=SPACING), atol=1e-5
    )


def test_an_image_is_not_rounded_to_its_headers_type(freqnorm):
    image = nibabel.Nifti1Image(VOLUME.T, AFFINE, dtype=np.uint8)
    result = freqnorm.riesz(image, outputs="x").get_fdata().T
    np.testing.assert_allclose(result, freqnorm.riesz(VOLUME, outputs="x", spacing=SPACING), atol=1e-5)
    assert image.get_data_dtype() == np.uint8


def test_a_mask_and_a_spacing_follow_the_images_axes(freqnorm):
    mask = np.indices(VOLUME.shape)[2] > 3
    result = freqnorm.whiten(nibabel.Nifti1Image(VOLUME.T, np.eye(4)), mask.T, spacing=SPACING[::-1])
    np.testing.assert_allclose(
        result.get_fdata().T, freqnorm.whiten(VOLUME, mask, spacing=SPACING), atol=1e-4
    )


def test_a_path_is_read_with_its_spacing(freqnorm, tmp_path):
    path = tmp_path / "scan.nii.gz"
    nibabel.Nifti1Image(VOLUME.T, AFFINE).to_filename(path)
    wanted = freqnorm.riesz(VOLUME, spacing=SPACING)
    for result in (
        freqnorm.riesz(path),
        freqnorm.riesz(str(path)),
        freqnorm.riesz(nibabel.load(path)).get_fdata().T,
    ):
        np.testing.assert_allclose(result.squeeze(), wanted, atol=1e-5)
    np.testing.assert_allclose(
        freqnorm.spectrum(path)["power"], freqnorm.spectrum(VOLUME, spacing=SPACING)["power"], rtol=1e-4
    )
    assert freqnorm.riesz(path, format="png").startswith(b"\x89PNG")


def test_a_bad_file_is_named(freqnorm, tmp_path):
    path = tmp_path / "scan.nii"
    with pytest.raises(FileNotFoundError):
        freqnorm.riesz(path)
    for content in b"", nibabel.Nifti1Image(VOLUME.T, AFFINE).to_bytes()[:-9]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"empty|short"):
            freqnorm.riesz(path)
