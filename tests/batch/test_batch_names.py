"""Which files freqnorm-batch takes, what it calls the results, and what it leaves alone."""

import json
import os
from pathlib import Path

import pytest

from batch_support import Batch

AWKWARD_STEMS = [
    "<img src=x onerror=alert(1)>",
    'it\'s "quoted"',
    "two\nlines\r\n",
    "tab\tand  spaces ",
    "-rf",
    "--output",
    "a[1-3]{b,c}*?",
    "#1 %s %{url} 100%",
    "$(touch hacked) `touch hacked` a[$(touch hacked)]",
    "back\\slash\\n\\",
    "x;type=text,y;filename=z",
    "scales=4",
    "@",
    "Schädel 脑",
    os.fsdecode(b"latin \xe4"),
    "\x1b[2J",
]


@pytest.fixture
def batch(tmp_path, daemon):
    return Batch(tmp_path, daemon.url)


def test_folders_are_searched_and_mirrored(batch, daemon):
    first, second = batch.volume("in/a.npy", 1), batch.volume("in/deep/er/B.NPY", 2)
    for other in ("in/notes.txt", "in/._a.npy", "in/.git/c.npy"):
        batch.write(other, b"no volume")
    outcome = batch("riesz", "outputs=x,y", "in", "-o", "out")
    assert (outcome.status, outcome.counts, outcome.err) == (0, (2, 0, 0), "")
    assert batch.files() == {
        "a_riesz.npy": daemon.post("riesz", first, outputs="x,y").body,
        "deep/er/B_riesz.NPY": daemon.post("riesz", second, outputs="x,y").body,
    }


@pytest.mark.parametrize("as_form", [False, True])
def test_awkward_names_stay_names(batch, daemon, as_form):
    volumes = {stem: batch.volume(f"{stem}.npy", seed) for seed, stem in enumerate(AWKWARD_STEMS)}
    reference = batch.volume('re"f;\n\\.npy', 99) if as_form else None
    operation, *part = ["match", 'reference=@re"f;\n\\.npy'] if as_form else ["riesz"]
    output = '-o "ut\n#1'
    arguments = ["-o", output, "--", operation, *part, *(f"{stem}.npy" for stem in volumes)]
    assert batch(*arguments).counts == (len(volumes), 0, 0)
    assert batch.files(output) == {
        f"{stem}_{operation}.npy": daemon.post(operation, volume, reference=reference).body
        for stem, volume in volumes.items()
    }
    assert batch(*arguments).counts == (0, len(volumes), 0)
    assert not (batch.folder / "hacked").exists()


def test_each_failure_is_one_line_without_control_characters(batch):
    for stem in AWKWARD_STEMS:
        batch.write(f"in/{stem}.npy", b"not a volume at all")
    outcome = batch("riesz", "in", "-o", "out")
    assert outcome.status == 1
    assert len(outcome.err.splitlines()) == len(outcome.failures) == len(AWKWARD_STEMS)
    assert "\x1b" not in outcome.err
    assert "/<img src=x onerror=alert(1)>.npy: " in outcome.err
    assert "/Schädel 脑.npy: " in outcome.err


def test_a_long_name_is_cut_between_characters(batch):
    batch.volume("脑" * 83 + ".npy")
    assert batch("riesz", ".", "-o", "out").status == 0
    assert list(batch.files()) == ["脑" * 66 + "_riesz.npy"]


def test_files_of_one_name_keep_their_folders(batch):
    for subject in ("s1", "s2"):
        batch.volume(f"study/{subject}/t1.npy")
    assert batch("riesz", "study/s1/t1.npy", "study/s2", "./study/s1/", "-o", "out").counts == (2, 0, 0)
    assert set(batch.files()) == {"s1/t1_riesz.npy", "s2/t1_riesz.npy"}


def test_colliding_results_are_numbered_and_keep_their_numbers(batch, daemon):
    def table(volume):
        return daemon.post("spectrum", volume).body

    expected = {"a_spectrum.json": table(batch.volume("in/a.npy", 1))}
    expected["a_spectrum-2.json"] = table(batch.volume("in/a.tif", 2))
    assert "a.tif: its result is a_spectrum-2.json" in batch("spectrum", "in", "-o", "out").err
    expected["A_spectrum-3.json"] = table(batch.volume("in/A.nii.gz", 3))
    assert batch("spectrum", "in", "-o", "out").counts == (1, 2, 0)
    assert batch.files() == expected
    assert "power" in json.loads(expected["a_spectrum.json"])


def test_a_later_batch_keeps_the_result_of_another_input(batch, daemon):
    volumes = [batch.volume(f"{folder}/t1.npy", seed) for seed, folder in enumerate("ab")]
    for folder in "ab":
        assert batch("riesz", folder, "-o", "out").status == 0
    first, second = (daemon.post("riesz", volume).body for volume in volumes)
    assert batch.files() == {"t1_riesz.npy": first, "t1_riesz-2.npy": second}


@pytest.mark.parametrize("output", ["in", "in/results", ".", "link"])
def test_an_output_folder_may_overlap_the_inputs(batch, output):
    for seed, name in enumerate(["a.npy", "a_riesz.npy", "results/a_riesz.npy"]):
        batch.volume(f"in/{name}", seed)
    (batch.folder / "link").symlink_to("in")
    before = batch.files("in")
    assert batch("riesz", "in", "-o", output).counts == (3, 0, 0)
    assert batch("riesz", "in", "-o", output).counts == (0, 3, 0)
    assert batch("riesz", "outputs=x", "in", "-o", output).counts == (3, 0, 0)
    assert before.items() <= batch.files("in").items()


def test_an_input_that_took_the_place_of_a_result_is_not_replaced(batch):
    batch.volume("in/a.npy")
    batch("riesz", "in", "-o", "in")
    batch.volume("in/a_riesz.npy", 1)
    before = batch.files("in")
    assert batch("riesz", "in", "-o", "in").counts == (2, 0, 0)
    assert before.items() <= batch.files("in").items()


def test_links_are_followed_and_a_broken_one_is_a_failure(batch):
    batch.volume("store/0123abcd")
    (batch.folder / "in").mkdir()
    (batch.folder / "in/absent.npy").symlink_to("../store/missing")
    (batch.folder / "in/t1.npy").symlink_to("../store/0123abcd")
    outcome = batch("riesz", "in", "-o", "out", "-j", "1")
    assert outcome.failures == [f"failed: {batch.folder}/in/absent.npy: cannot be read"]
    assert list(batch.files()) == ["t1_riesz.npy"]


def test_format_sets_the_extension(batch):
    batch.volume("scan.v2.npy")
    assert batch("riesz", "format=nii.gz", "scan.v2.npy", "-o", "out").status == 0
    assert batch.files()["scan.v2_riesz.nii.gz"].startswith(b"\x1f\x8b")


def test_a_dry_run_writes_nothing(batch):
    batch.volume("in/a.npy")
    outcome = batch("riesz", "in", "--output=out", "--dry-run")
    assert (outcome.status, outcome.out) == (
        0,
        f"{batch.folder}/in/a.npy -> {batch.folder}/out/a_riesz.npy\n",
    )
    assert not (batch.folder / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "name the operation"),
        ("in/a.npy -o out", "name the operation"),
        ("riesz -o out", "at least one input"),
        ("riesz in", "-o"),
        ("riesz typo.npy -o out", "typo.npy: no such file"),
        ("riesz empty -o out", "no volumes"),
        ("match reference=@typo.npy in -o out", "no such readable file"),
        ("riesz in -o out -j 0", "from 1 to 999"),
        ("riesz in -o out --wait soon", "whole number"),
        ("riesz in -o out --token-file typo", "cannot read the token"),
        ("riesz in -o out --fast", "--help"),
        ("riesz in -o in/a.npy", "cannot write"),
        ("riesz in -o out --local -s unix:x", "no server"),
        ("riesz in -o out --server-paths=both", "in or out"),
        ("riesz in -o out overwrite=true", "--replace"),
        ("riesz in -o out --include b*", "leave none"),
        ("riesz in -o out --base empty", "not below --base"),
    ],
)
def test_a_wrong_command_names_its_fault(batch, arguments, words):
    batch.volume("in/a.npy")
    (batch.folder / "empty").mkdir()
    outcome = batch(*arguments.split())
    assert outcome.status == 2
    assert words in outcome.err
    assert not (batch.folder / "out").exists()


@pytest.mark.parametrize("form", [False, True])
def test_mrcs_is_sent_as_a_stack(batch, form):
    batch.volume("in/particles.MRCS")
    batch.volume("in/map.mgz")
    batch.volume("half.npy", seed=1)
    job = ["fsc", "reference=@half.npy"] if form else ["spectrum"]
    assert batch(*job, "format=JSON", "in", "-o", "out").counts == (2, 0, 0)
    tables = {name: json.loads(text) for name, text in batch.files().items()}
    assert len(tables[f"particles_{job[0]}.json"]["frames"]) == 5
    assert "frames" not in tables[f"map_{job[0]}.json"]


def test_a_chain_takes_prefixed_parameters_and_may_end_in_a_table(batch, daemon):
    volume = batch.volume("a.npy")
    assert batch("filter,riesz", "filter.lowpass=3", "2.outputs=x", "a.npy", "-o", "out").status == 0
    assert batch("filter,spectrum", "lowpass=3", "a.npy", "-o", "out").status == 0
    assert batch.files() == {
        "a_filter_riesz.npy": daemon.post("filter,riesz", volume, lowpass=3, outputs="x").body,
        "a_filter_spectrum.json": daemon.post("filter,spectrum", volume, lowpass=3).body,
    }


def test_link_loops_are_passed_over(batch):
    batch.volume("in/deep/a.npy")
    batch.volume("neighbour.npy")
    for name, target in {"self": "self", "deep/back": "..", "deep/here": ".", "up": ".."}.items():
        (batch.folder / "in" / name).symlink_to(target)
    outcome = batch("riesz", "in", "-o", "out")
    assert (outcome.status, outcome.err, list(batch.files())) == (0, "", ["deep/a_riesz.npy"])


@pytest.mark.parametrize(
    ("first_output", "named"),
    [("in", ["in"]), ("in/edges", ["in"]), (".", ["."]), ("in", ["in/a.npy", "in/a_riesz.npy"])],
)
def test_another_batchs_results_are_no_inputs(batch, first_output, named):
    batch.volume("in/a.npy")
    batch("riesz", "in", "-o", first_output)
    outcome = batch("whiten", *named, "-o", "out")
    assert outcome.counts == (1, 0, 0)
    assert "other batches left out: 1" in outcome.err
    assert [Path(name).name for name in batch.files()] == ["a_whiten.npy"]


@pytest.mark.parametrize("named", ["in/white", "in/white/a_whiten.npy"])
def test_results_that_are_named_alone_are_inputs(batch, named):
    batch.volume("in/a.npy")
    batch("whiten", "in", "-o", "in/white")
    assert batch("riesz", named, "-o", "out").status == 0
    assert list(batch.files()) == ["a_whiten_riesz.npy"]


@pytest.mark.parametrize("pattern", ["study/*", "study/*/anat/t1.npy"])
@pytest.mark.parametrize(("prefix", "options"), [("sub-", []), ("s", ["--base", "study"]), ("s", [])])
def test_subjects_that_arrive_one_by_one_get_one_layout(batch, pattern, prefix, options):
    expected = set()
    for number in (1, 2):
        batch.volume(f"study/{prefix}{number}/anat/t1.npy", number)
        expected.add(f"{prefix}{number}/anat/t1_riesz.npy")
        named = sorted(path.relative_to(batch.folder) for path in batch.folder.glob(pattern))
        assert batch("riesz", *named, "-o", "out", *options).counts == (1, number - 1, 0)
        if number > 1 or options or prefix == "sub-":
            assert set(batch.files()) == expected
    batch.volume(f"study/{prefix}3/anat/t1.npy")
    assert batch("riesz", f"study/{prefix}3/anat/t1.npy", "-o", "out", *options).counts == (1, 0, 0)
    assert set(batch.files()) == expected | {f"{prefix}3/anat/t1_riesz.npy"}
    assert batch("riesz", "study", "-o", "out", *options).counts == (0, 3, 0)


def test_an_input_from_elsewhere_leaves_the_layout_alone(batch):
    batch.volume("in/a.npy")
    batch("riesz", "in", "-o", "out")
    batch.volume("in/b.npy")
    batch.volume("c.npy")
    batch("riesz", "in", "c.npy", "-o", "out")
    assert set(batch.files()) == {"a_riesz.npy", "b_riesz.npy", "c_riesz.npy"}


def test_an_output_folder_named_after_the_subject_does_not_repeat_it(batch):
    batch.volume("sub-01/anat/t1.npy")
    batch("riesz", "sub-01/anat", "-o", "out/sub-01")
    assert list(batch.files()) == ["sub-01/t1_riesz.npy"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--include *_T1w.npy", "s1/anat/a_T1w s2/anat/b_T1w"),
        ("--include *T1w* --include *bold* --exclude s2", "s1/anat/a_T1w s1/func/a_bold"),
        ("--exclude anat/", "s1/func/a_bold"),
        ("--include s?/anat/*T2w*", "s1/anat/a_T2w"),
    ],
)
def test_include_and_exclude_match_names_and_folders(batch, options, expected):
    for stem in ("s1/anat/a_T1w", "s1/anat/a_T2w", "s1/func/a_bold", "s2/anat/b_T1w"):
        batch.volume(f"in/{stem}.npy")
    assert batch("riesz", "in", "-o", "out", *options.split()).status == 0
    assert set(batch.files()) == {f"{stem}_riesz.npy" for stem in expected.split()}


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("{folder}/{stem}_ref.npy", "in/d@/s@_t1_ref.npy"),
        ("{folder}/{subject}_ref.npy", "in/d@/s@_ref.npy"),
        ("refs/{parent}/{x}{name}", "refs/d@/{x}s@_t1.npy"),
    ],
)
def test_each_input_has_its_own_reference_by_a_pattern(batch, daemon, pattern, path):
    expected = {}
    for n in (1, 2):
        volume, own = batch.volume(f"in/d{n}/s{n}_t1.npy", n), batch.volume(path.replace("@", str(n)), 9 + n)
        expected[f"d{n}/s{n}_t1_match.npy"] = daemon.post("match", volume, reference=own).body
    batch.volume("in/d3/s3_t1.npy")
    outcome = batch("match", f"reference=@{pattern}", "in", "-o", "out")
    assert (outcome.counts, batch.files()) == ((2, 0, 1), expected)
    assert path.replace("@", "3") + " cannot be read" in outcome.failures[0]
