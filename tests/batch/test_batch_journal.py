"""The journal: that of release 0.1.1, what it records now, and damage to it."""

import json
import os
from pathlib import Path

import pytest

from batch_support import Batch

# As the released script wrote it, for the commands of RELEASED_RUNS after a plain `riesz in`.
RELEASED_JOURNAL = Path(__file__).with_name("journal-0.1.1.tsv")
RELEASED_RUNS = [
    ("riesz", "outputs=x,y", "dx=1e+1", "in"),
    ("spectrum", "format=csv", "in/a.npy"),
    ("match", "reference=@ref.npy", "in/c.npy"),
]
RELEASED_RESULTS = {
    "a_riesz.npy": b"a" * 1808,
    "c_riesz.npy": b"c" * 1808,
    "day 2/t\tb\\_riesz.npy": b"t" * 1808,
    "a_spectrum.csv": b"s" * 200,
    "c_match.npy": b"m" * 968,
}
JOURNAL = "out/.freqnorm-batch/journal"
SET_ASIDE = "out/.freqnorm-batch/replaced"


@pytest.fixture
def batch(tmp_path, daemon):
    return Batch(tmp_path, daemon.url)


@pytest.fixture
def released(batch):
    """The folder as the release left it, which knew its results by their sizes. Gives the journal."""
    for seed, name in enumerate(["in/a.npy", "in/day 2/t\tb\\.npy", "in/c.npy", "ref.npy"]):
        batch.volume(name, seed)
        os.utime(batch.folder / name, ns=(1700000000123456789,) * 2)
    for name, content in RELEASED_RESULTS.items():
        batch.write(f"out/{name}", content)
    text = RELEASED_JOURNAL.read_bytes().replace(b"@FOLDER@", bytes(batch.folder))
    return batch.write(JOURNAL, text)


def set_aside(batch):
    top = batch.folder / SET_ASIDE
    return {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*") if path.is_file()}


def test_every_result_of_the_release_is_known_and_stale(batch, released):
    before = released.read_bytes()
    for run, count in zip(RELEASED_RUNS, (3, 1, 1), strict=True):
        outcome = batch(*run, "-o", "out")
        assert (outcome.status, outcome.counts) == (1, (0, 0, 0))
        assert f", {count} stale" in outcome.out
        assert outcome.err.count("made with other formulas") == count
    assert batch.files() == RELEASED_RESULTS
    assert released.read_bytes() == before + b"format 2\n"


def test_replacing_results_of_the_release_keeps_them(batch, released, daemon):
    for run in RELEASED_RUNS:
        assert batch(*run, "-o", "out", "--replace").status == 0
        assert batch(*run, "-o", "out").counts[::2] == (0, 0)
    assert set_aside(batch) == RELEASED_RESULTS
    assert batch.files().keys() == RELEASED_RESULTS.keys()
    volume = batch.files("in")["a.npy"]
    assert batch.files()["a_riesz.npy"] == daemon.post("riesz", volume, outputs="x,y", dx=10).body


def test_changes_since_the_release_are_seen(batch, released):
    batch.volume("in/a.npy", 7)
    batch.write("out/c_riesz.npy", b"edited")
    outcome = batch(*RELEASED_RUNS[0], "-o", "out")
    assert (outcome.counts, ", 1 stale" in outcome.out) == ((2, 0, 0), True)
    assert set_aside(batch) == {"a_riesz.npy": RELEASED_RESULTS["a_riesz.npy"]}
    assert batch.files().keys() == RELEASED_RESULTS.keys() | {"c_riesz-2.npy"}
    assert batch.files()["c_riesz.npy"] == b"edited"


def test_a_job_that_the_release_left_unfinished_is_done(batch, released):
    released.write_bytes(b"".join(released.read_bytes().splitlines(keepends=True)[:-1]))
    assert batch(*RELEASED_RUNS[2], "-o", "out").counts == (1, 0, 0)
    assert batch.files().keys() == RELEASED_RESULTS.keys()


@pytest.mark.parametrize("options", [[], ["--local"]])
def test_it_records_the_resolved_parameters_and_the_formulas(batch, daemon, options):
    volume = batch.volume("a.npy")
    batch("monogenic", "a.npy", "-o", "out", *options)
    heading, line = (batch.folder / JOURNAL).read_text().splitlines()
    fields = line.split("\t")
    resolved = json.loads(daemon.post("monogenic", volume).headers["Freqnorm-Info"])["parameters"]
    assert (heading, json.loads(fields[10])) == ("format 2", resolved)
    assert resolved["wavelength"] > 0
    assert int(fields[5]) == daemon.get("/v1/info").json["formulas"]["monogenic"]["version"]


def test_every_operation_has_a_version_of_its_formulas(daemon):
    info = daemon.get("/v1/info").json
    assert all(info["formulas"][name]["version"] >= 1 for name in info["operations"])


def test_a_line_that_was_cut_short_harms_no_other(batch):
    batch.volume("in/a.npy")
    batch("riesz", "in", "-o", "out")
    journal = batch.folder / JOURNAL
    line = journal.read_bytes().splitlines()[1]
    journal.write_bytes(journal.read_bytes() + b"\0\0" + b"\t".join(line.split(b"\t")[:5]))
    batch.volume("in/b.npy")
    assert batch("riesz", "in", "-o", "out").counts == (1, 1, 0)
    assert batch("riesz", "in", "-o", "out").counts == (0, 2, 0)


def test_a_kill_between_the_line_and_the_rename_leaves_the_old_result_known(batch):
    batch.volume("a.npy")
    batch("riesz", "a.npy", "-o", "out")
    result, spare = batch.folder / "out/a_riesz.npy", batch.folder / "spare"
    os.link(result, spare)
    batch.volume("a.npy", 1)
    batch("riesz", "a.npy", "-o", "out")
    expected = batch.files()
    spare.rename(result)
    assert batch("riesz", "a.npy", "-o", "out").counts == (1, 0, 0)
    assert batch.files() == expected


def test_a_newer_format_is_refused_and_left_alone(batch):
    batch.volume("a.npy")
    journal = batch.write(JOURNAL, b"format 3\n")
    outcome = batch("riesz", "a.npy", "-o", "out")
    assert (outcome.status, journal.read_bytes(), batch.files()) == (2, b"format 3\n", {})
    assert "newer" in outcome.err


def test_a_name_in_the_journal_cannot_lead_out_of_the_folder(batch):
    batch.volume("a.npy")
    batch.write(JOURNAL, b"../escaped.npy\t1\t%s/a.npy\triesz.\tunfinished\n" % bytes(batch.folder))
    batch("riesz", "a.npy", "-o", "out")
    assert list(batch.files()) == ["a_riesz.npy"]
