"""Any format in gives any format out, which the usual libraries open with the same values and geometry."""

import csv
import gzip
import io
import itertools

import numpy as np
import pytest

from format_files import convert, mrc_file, nifti_file, nrrd_file, spacing_of, tiff_file, voxels
from support.accuracy import assert_near

mrcfile = pytest.importorskip("mrcfile")
nibabel = pytest.importorskip("nibabel")
nrrd = pytest.importorskip("nrrd")
sitk = pytest.importorskip("SimpleITK")
tifffile = pytest.importorskip("tifffile")

METRES = {"cm": 1e-2, "mm": 1e-3, "micron": 1e-6, "um": 1e-6, "nm": 1e-9, "angstrom": 1e-10}
METRES |= {"\\u00C5": 1e-10, "Å": 1e-10}
SPACING = np.array([0.5, 2, 3])
STEPS = nibabel.eulerangles.euler2mat(0.3, -0.2, 2.5) * SPACING
DIRECTIONS = " ".join("({},{},{})".format(*step) for step in STEPS.T)


def open_nifti(path):
    image = nibabel.load(path)
    return image.get_fdata().T, np.array(image.header.get_zooms()[:3]) * METRES[
        image.header.get_xyzt_units()[0]
    ]


def open_mrc(path):
    assert mrcfile.validate(path, io.StringIO())
    with mrcfile.open(path) as file:
        return file.data, np.array(file.voxel_size.tolist()) * METRES["angstrom"]


def open_nrrd(path):
    data, header = nrrd.read(str(path), index_order="C")
    return data, np.linalg.norm(header["space directions"][:3], axis=1) * METRES[header["space units"][0]]


def open_tiff(path):
    with tifffile.TiffFile(path) as tiff:
        data, axes = tiff.asarray(), tiff.series[0].axes
        spacing = np.array([*np.reciprocal(tiff.pages[0].resolution), tiff.imagej_metadata["spacing"]])
        metres = spacing * METRES[tiff.imagej_metadata["unit"]]
    return np.moveaxis(data, axes.index("C"), 0) if "C" in axes else data, metres


OPENERS = {"nii": open_nifti, "nii.gz": open_nifti, "mrc": open_mrc, "mrc.gz": open_mrc, "tiff": open_tiff}
OPENERS |= {"nrrd": open_nrrd, "gz.nrrd": open_nrrd}


def source(name, array):
    """A file with SPACING in its own unit, and that unit."""
    extra = array.ndim - 3
    if name == "nii":
        return nifti_file(array, nibabel.affines.from_matvec(STEPS, [10, -20, 30]), xyzt_units=2), "mm"
    if name == "mrc":
        return mrc_file(array, cella=tuple(SPACING * array.shape[:-4:-1])), "angstrom"
    if name == "nrrd":
        return nrrd_file(
            array, {"space directions": DIRECTIONS + " none" * extra, "space units": '"um" ' * 3}
        ), "um"
    metadata = {"axes": "T" * extra + "ZYX", "spacing": 3, "unit": "nm"}
    return tiff_file(array, imagej=True, resolution=(2, 0.5), metadata=metadata), "nm"


def saved(reply, path):
    path.write_bytes(reply.ok().body)
    return path


@pytest.mark.parametrize(
    ("origin", "target"), list(itertools.product(["nii", "mrc", "nrrd", "tiff"], OPENERS))
)
@pytest.mark.parametrize(
    ("shape", "outputs"), list(itertools.product([(5, 6, 7), (2, 5, 6, 7)], ["y", "x,y,z"]))
)
def test_values_and_voxel_size_survive(daemon, tmp_path, origin, target, shape, outputs):
    file, unit = source(origin, voxels(shape))
    expected = daemon.post("riesz", file, outputs=outputs, format="npy").array
    reply = daemon.post("riesz", file, outputs=outputs, format=target)
    data, metres = OPENERS[target](saved(reply, tmp_path / f"result.{target}"))
    np.testing.assert_array_equal(data.reshape(expected.shape) if "mrc" in target else data, expected)
    np.testing.assert_allclose(metres, SPACING * METRES[unit], rtol=1e-6)

    again = convert(daemon, reply.body)
    assert again.info["frames"] == expected.size // (5 * 6 * 7)
    np.testing.assert_allclose(np.multiply(spacing_of(again), METRES[again.info["unit"]]), metres, rtol=1e-6)


@pytest.mark.parametrize("target", ["nii", "nii.gz", "nrrd"])
@pytest.mark.parametrize("space", ["nii", "RAS", "left-anterior-superior", "left-posterior-superior", None])
def test_simpleitk_sees_the_result_where_it_sees_the_input(daemon, tmp_path, space, target):
    fields = {"space": space} if space else {"space dimension": 3}
    file = nrrd_file(voxels(), fields | {"space directions": DIRECTIONS, "space origin": "(10,-20,30)"})
    path = tmp_path / ("input.nii" if space == "nii" else "input.nrrd")
    path.write_bytes(source("nii", voxels())[0] if space == "nii" else file)
    before = sitk.ReadImage(path)
    after = sitk.ReadImage(
        saved(convert(daemon, path.read_bytes(), format=target), tmp_path / f"result.{target}")
    )
    assert_near(sitk.GetArrayFromImage(after), voxels())
    for quantity in ("GetSpacing", "GetOrigin", "GetDirection"):
        np.testing.assert_allclose(getattr(after, quantity)(), getattr(before, quantity)(), atol=1e-5)


@pytest.mark.parametrize("target", ["nii", "nrrd", "mrc", "tiff"])
@pytest.mark.parametrize("shape", [(5, 6, 7), (2, 5, 6, 7)])
def test_simpleitk_opens_channels_and_frames(daemon, tmp_path, target, shape):
    file, _ = source("nii", voxels(shape))
    expected = daemon.post("riesz", file, format="npy").array
    image = sitk.ReadImage(saved(daemon.post("riesz", file, format=target), tmp_path / f"result.{target}"))
    arranged = {"nrrd": np.moveaxis(expected, 0, -1), "tiff": np.moveaxis(expected, 0, -3)}.get(
        target, expected
    )
    np.testing.assert_array_equal(sitk.GetArrayFromImage(image).ravel(), arranged.ravel())


def test_gzip_encoded_nrrd_comes_back_so(daemon, tmp_path):
    path = saved(convert(daemon, nrrd_file(voxels(), encoding="gzip")), tmp_path / "result.nrrd")
    data, header = nrrd.read(str(path), index_order="C")
    assert header["encoding"] == "gzip"
    assert_near(data, voxels())
    np.testing.assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage(path)), data)


@pytest.mark.parametrize("name", ["nrrd", "tiff"])
def test_complex_result_of_a_format_without_complex_asks_for_another(daemon, name):
    daemon.post("normalize", source(name, voxels())[0]).problem(400, "complex", "format=npy")


@pytest.mark.parametrize("target", ["npy", "mrc", "tiff", "raw"])
def test_float16_where_the_format_has_it(daemon, tmp_path, target):
    read = {
        "npy": np.load,
        "mrc": mrcfile.read,
        "tiff": tifffile.imread,
        "raw": lambda path: np.fromfile(path, "f2"),
    }
    data = read[target](saved(convert(daemon, voxels(), format=target, dtype="float16"), tmp_path / "result"))
    assert data.dtype == np.float16
    assert_near(data.ravel(), voxels().ravel(), bound=1e-3)


def test_complex_nifti_has_bins_for_voxels_and_no_unit(daemon):
    file = nifti_file(voxels(), np.diag([*SPACING, 1]), xyzt_units=2)
    image = nibabel.Nifti1Image.from_bytes(
        gzip.decompress(daemon.post("normalize", file, format="nii.gz").ok().body)
    )
    np.testing.assert_array_equal(
        np.asarray(image.dataobj).T, daemon.post("normalize", file, format="npy").array
    )
    assert image.header.get_zooms()[:3] == pytest.approx(1 / (SPACING * [7, 6, 5]))
    assert image.header.get_xyzt_units()[0] == "unknown"


@pytest.mark.parametrize(
    ("operation", "parameters", "words"),
    [
        ("riesz", {"format": "nii", "dtype": "float16"}, ["NIfTI", "float16", "npy"]),
        ("riesz", {"format": "nrrd", "dtype": "float16"}, ["NRRD", "float16", "npy"]),
        ("normalize", {"format": "nrrd"}, ["nii", "npy"]),
        ("normalize", {"format": "tiff"}, ["nii", "npy"]),
        ("riesz", {"format": "csv"}, ["csv", "npy"]),
        ("spectrum", {"format": "nii"}, ["json", "csv"]),
    ],
)
def test_format_that_cannot_hold_the_result_says_what_can(daemon, operation, parameters, words):
    daemon.post(operation, voxels(), **parameters).problem(400, *words)


def csv_columns(reply):
    names, *rows = csv.reader(io.StringIO(reply.text))
    return {name: [float(row[i]) if row[i] else None for row in rows] for i, name in enumerate(names)}


def test_csv_has_the_arrays_of_the_json_table_and_empty_cells_for_nulls(daemon):
    parts = {"reference": np.zeros((5, 6, 7), "f4")}
    table = daemon.post("fsc", voxels(), **parts).json
    assert None in table["correlation"]
    columns = csv_columns(daemon.post("fsc", voxels(), format="csv", **parts))
    assert columns == {name: table[name] for name in ("frequency", "correlation", "count")}


def test_csv_numbers_the_frames(daemon):
    tables = daemon.post("spectrum", voxels((2, 5, 6, 7)), frames="first").json["frames"]
    columns = csv_columns(daemon.post("spectrum", voxels((2, 5, 6, 7)), frames="first", format="csv"))
    assert columns["frame"] == [frame for frame, table in enumerate(tables) for _ in table["power"]]
    assert columns["power"] == tables[0]["power"] + tables[1]["power"]


@pytest.mark.parametrize(
    ("spelling", "usual"),
    [("tif", "tiff"), ("map", "mrc"), ("NII.GZ", "nii.gz"), ("Ccp4.gz", "mrc.gz"), ("mgh.gz", "mgz")],
)
def test_format_has_other_spellings(daemon, spelling, usual):
    reply = convert(daemon, voxels(), format=spelling).ok()
    assert reply.body == convert(daemon, voxels(), format=usual).body
    assert reply.info["parameters"]["format"] == usual
