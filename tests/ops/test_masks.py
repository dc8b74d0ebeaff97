"""What a mask's values mean, and that a mask and a second half lie on the volume's grid."""

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from support.half_maps import mrc_bytes
from support.jobs import ON_VOXELS, required
from support.volumes import noise, scene, with_steps

SHAPE = (28, 30, 32)
VOLUME, OTHER = (scene(SHAPE, seed) for seed in (0, 1))
DEPTH = 12 - np.linalg.norm(np.indices(SHAPE) - 14.3, axis=0)
HARD = DEPTH > 0
SOFT = np.rint(255 * (0.5 - 0.5 * np.cos(np.pi * np.clip(DEPTH / 6, 0, 1)))) / 255
PARCELS = ndimage.zoom(np.random.default_rng(0).integers(1, 256, (7, 6, 8)), (4, 5, 4), order=0)


def nifti(values, affine=None, dtype=None, unit="mm", qform=None):
    image = nib.Nifti1Image(values.T, affine)
    image.header.set_xyzt_units(unit)
    image.set_data_dtype(dtype or values.dtype)
    if qform is not None:
        image.set_qform(qform, 1)
    return image.to_bytes()


def masked_curve(daemon, mask):
    return daemon.post("fsc", VOLUME, reference=OTHER, mask=mask).json["masked"]


def curve_with_weights(daemon, weights):
    return daemon.post("fsc", VOLUME * weights, reference=OTHER * weights).json["correlation"]


HARD_MASKS = {
    "bool": HARD,
    "0/255": (255 * HARD).astype("u1"),
    "0/0.3": 0.3 * HARD,
    "tissues": (np.ceil(DEPTH) * HARD).astype("i2"),
    "parcels up to 255": (PARCELS * HARD).astype("u1"),
    "labels as floats": (PARCELS**2 * HARD).astype("f4"),
    "scaled labels": nifti((PARCELS % 7 + 1.0) * HARD, dtype="i2"),
    "scaled 0/1": nifti(1.0 * HARD, dtype="i2"),
    "NaN outside": np.where(HARD, 1, np.nan),
    "ringing": np.where(HARD, 1, -0.05).astype("f4"),
}
SOFT_MASKS = {
    "0 to 1": SOFT,
    "tiny": 1e-12 * SOFT,
    "huge": (1e12 * SOFT).astype("f4"),
    "bytes": np.rint(255 * SOFT).astype("u1"),
    "bytes as floats": np.rint(255 * SOFT),
    "16 bits": np.rint(65535 * SOFT).astype("u2"),
    "scaled": nifti(SOFT, dtype="u1"),
    "ringing": np.where(SOFT > 0, 7 * SOFT, -0.3),
}


@pytest.mark.parametrize("kind", HARD_MASKS)
def test_all_that_is_not_0_in_a_hard_mask_is_inside(daemon, kind):
    assert masked_curve(daemon, HARD_MASKS[kind]) == pytest.approx(curve_with_weights(daemon, HARD), abs=1e-4)
    found, wanted = (daemon.post("congruency", VOLUME, mask=mask).ok() for mask in (HARD_MASKS[kind], HARD))
    assert found.body == wanted.body


@pytest.mark.parametrize("kind", SOFT_MASKS)
def test_a_soft_mask_weighs_whatever_its_scale(daemon, kind):
    assert masked_curve(daemon, SOFT_MASKS[kind]) == pytest.approx(curve_with_weights(daemon, SOFT), abs=1e-4)


@pytest.mark.parametrize("blur", [0.5, 1, 4])
@pytest.mark.parametrize("top", [100, 255])
def test_whole_numbers_with_a_narrow_or_wide_edge_are_soft(daemon, blur, top):
    mask = np.rint(top * ndimage.gaussian_filter(1.0 * HARD, blur)).astype("u1")
    assert masked_curve(daemon, mask) == pytest.approx(curve_with_weights(daemon, mask), abs=1e-4)


@pytest.mark.parametrize(
    ("mask", "word"),
    [
        (np.where(HARD, 1, -0.06), "negative"),
        (noise(SHAPE), "negative"),
        (-1.0 * HARD, "negative"),
        (np.full(SHAPE, np.nan), "empty"),
    ],
)
def test_what_is_no_mask_is_refused(daemon, mask, word):
    daemon.post("fsc", VOLUME, reference=OTHER, mask=mask).problem(422, "mask", word)
    daemon.post("congruency", VOLUME, mask=mask).problem(422, "mask", word)


def affine(spacing=(1, 1, 2.5), degrees=0, origin=(-20, 14, 31)):
    steps = Rotation.from_euler("z", 10 + degrees, degrees=True).as_matrix() * spacing
    return nib.affines.from_matvec(steps, origin)


def as_lps_nrrd(values, placement):
    lps = np.diag([-1, -1, 1, 1]) @ placement
    space = "left-posterior-superior\nspace origin: ({},{},{})".format(*lps[:3, 3])
    return with_steps(values, lps[:3, :3]).replace(b"right-anterior-superior", space.encode())


PART = HARD.astype("f4")
SCAN, MAP = nifti(VOLUME, affine()), mrc_bytes(VOLUME, origin=(12, 24, 36))
ELSEWHERE = affine(origin=(5, 5, 5))
ON_THE_GRID = {
    "the scan's header": (SCAN, nifti(PART, affine())),
    "under half a thick slice": (SCAN, nifti(PART, affine(origin=(-20, 14, 32)))),
    "LPS": (SCAN, as_lps_nrrd(PART, affine())),
    "no NRRD origin": (SCAN, with_steps(PART, affine()[:3, :3])),
    "in microns": (SCAN, nifti(PART, np.diag([1e3, 1e3, 1e3, 1]) @ affine(), unit="micron")),
    "no unit": (SCAN, nifti(PART, affine(), unit="unknown")),
    "ITK's unit": (nifti(VOLUME, affine(), unit="micron"), nifti(PART, affine())),
    "ITK's qform": (nifti(VOLUME, ELSEWHERE, qform=affine()), nifti(PART, affine(), qform=affine())),
    "a 2D file": (nifti(VOLUME[14:15], affine()), nifti(PART[14:15], affine(origin=(-20, 14, 0)))),
    "npy": (SCAN, PART),
    "an npy volume": (VOLUME, nifti(PART, affine())),
    "no MRC origin": (MAP, mrc_bytes(PART)),
    "no MRC spacing": (MAP, mrc_bytes(PART, 0)),
    "MRC starts": (MAP, mrc_bytes(PART, nxstart=10, nystart=20, nzstart=30)),
    "a rounded spacing": (MAP, mrc_bytes(PART, 1.21)),
}
OFF_THE_GRID = {
    "moved": (SCAN, nifti(PART, affine(origin=(-20.7, 14, 31))), "origin"),
    "moved to 0": (SCAN, nifti(PART, affine(origin=(0, 0, 0))), "origin"),
    "moved in LPS": (SCAN, as_lps_nrrd(PART, ELSEWHERE), "origin"),
    "turned": (SCAN, nifti(PART, affine(degrees=20, origin=(-15, 9, 31))), "turned by 20 degrees"),
    "thinner": (SCAN, nifti(PART, affine((1, 1, 2.4))), "spacing along z is 2.4"),
    "another unit": (SCAN, nifti(PART, affine(), unit="micron"), "spacing"),
    "MRC origin": (MAP, mrc_bytes(PART, origin=(12, 24, 38)), "origin is (12, 24, 38)"),
    "MRC spacing": (MAP, mrc_bytes(PART, 1.3), "spacing"),
    "MRC axes": (MAP, mrc_bytes(PART, mapc=2, mapr=1), "axis"),
}


def post_with(daemon, operation, volume, part, file, **parameters):
    parts = {"reference": volume} if operation == "fsc" else {}
    return daemon.post(operation, volume, **parts | {part: file}, **parameters)


USES = [("congruency", "mask"), ("fsc", "mask"), ("fsc", "reference")]


@pytest.mark.parametrize(("operation", "part"), USES)
@pytest.mark.parametrize("case", ON_THE_GRID)
def test_a_part_on_the_grid_is_taken(daemon, operation, part, case):
    volume, file = ON_THE_GRID[case]
    for spacing in (None, 3):
        post_with(daemon, operation, volume, part, file, spacing=spacing).ok()


@pytest.mark.parametrize(("operation", "part"), USES)
@pytest.mark.parametrize("case", OFF_THE_GRID)
def test_a_part_off_the_grid_is_refused_unless_geometry_is_ignored(daemon, operation, part, case):
    volume, file, difference = OFF_THE_GRID[case]
    post_with(daemon, operation, volume, part, file).problem(422, part, difference, "geometry=ignore")
    ignored = post_with(daemon, operation, volume, part, file, geometry="ignore").ok()
    assert ignored.body == post_with(daemon, operation, volume, part, PART).body


@pytest.mark.parametrize("spacing", [1.2, 1.5])
def test_a_given_spacing_settles_which_header_is_wrong(daemon, spacing):
    other = mrc_bytes(PART, 1.5, nxstart=10, nystart=20, nzstart=30)
    found = daemon.post("fsc", MAP, reference=other, mask=other, spacing=spacing).json
    assert (
        found["masked"]
        == daemon.post("fsc", VOLUME, reference=PART, mask=PART, spacing=spacing).json["masked"]
    )


def test_the_mask_of_slices_lies_on_the_same_slices_or_serves_them_all(daemon):
    full, moved = np.ones(SHAPE, "u1"), affine(origin=(-20, 14, 41))
    daemon.post("congruency", SCAN, mask=nifti(full[:1], moved), frames="slices").ok()
    daemon.post("congruency", SCAN, mask=nifti(full, moved), frames="slices").problem(422, "origin")


def test_the_reference_of_match_may_lie_anywhere(daemon):
    daemon.post("match", SCAN, reference=nifti(OTHER, affine((2, 2, 2), 20, (0, 0, 0)))).ok()


@pytest.mark.parametrize("operation", ON_VOXELS)
def test_whatever_takes_a_mask_takes_geometry(daemon, operation):
    parameters = required(operation, VOLUME)
    with_mask = daemon.post(operation, VOLUME, mask=HARD, **parameters)
    assert daemon.post(operation, VOLUME, geometry="ignore", **parameters).status == with_mask.status


@pytest.mark.parametrize("operation", ["congruency", "whiten", "match"])
def test_a_slice_that_the_mask_misses_is_measured_whole(daemon, operation):
    slices, mask = noise((4, 40, 40)), np.zeros((4, 40, 40), "u1")
    parameters = required(operation, slices) | {"frames": "slices"}
    daemon.post(operation, slices, mask=mask, **parameters).problem(422, "empty")
    mask[1:3, 5:30, 8:35] = 1
    found = daemon.post(operation, slices, mask=mask, **parameters).array
    mask[[0, 3]] = 1
    np.testing.assert_array_equal(found, daemon.post(operation, slices, mask=mask, **parameters).array)


def test_a_slice_that_the_mask_misses_has_no_correlation(daemon):
    slices, mask = noise((2, 40, 40)), np.zeros((2, 40, 40), "u1")
    mask[1, 5:30, 8:35] = 1
    missed, met = daemon.post("fsc", slices, reference=slices, mask=mask, frames="slices").json["frames"]
    assert set(missed["correlation"]) == {None}
    assert (missed["status"]["0.5"], met["status"]["0.5"]) == ("uncorrelated", "nyquist")
