"""The command line."""

import argparse
import contextlib
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from bench import ROOT, plot, report, results, runner
from bench.peers import PEERS
from bench.sections import SECTIONS
from bench.session import Options
from bench.workload import DEVICE_SHAPES, Shape

SCRATCH_BYTES = 8 << 30


def names(text: str, known: list[str]) -> list[str]:
    chosen = [name for name in text.split(",") if name]
    if unknown := set(chosen) - set(known):
        raise argparse.ArgumentTypeError(f"{', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    return chosen


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m bench",
        description="Times freqnorm beside its peers and its floors.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--only", default=",".join(SECTIONS), type=lambda text: names(text, list(SECTIONS)), help="sections")
    add("--peers", default=",".join(PEERS), type=lambda text: names(text, list(PEERS)), help="on the GPU")
    add(
        "--shapes",
        default=",".join(map(str, DEVICE_SHAPES)),
        type=lambda text: [Shape.parse(shape) for shape in text.split(",")],
        help="of the device section",
    )
    add("--ct-volumes", default=100, type=int, help="of the planning section")
    add(
        "--compile-seconds", default=180, type=float, help="after which the peers make do with what they have"
    )
    add("--prepare-seconds", default=600, type=float, help="limit of the preparation, which is not timed")
    add("--limit-seconds", default=600, type=float, help="limit of each section's timing")
    add("--build", default=ROOT / "build", type=Path, help="the folder that holds the programs")
    add("--out", default=ROOT / "build/bench-results", type=Path, help="for the JSON, report and plot")
    add("--render", nargs="+", type=Path, metavar="JSON", help="measure nothing: join saved results")
    return parser.parse_args()


def scratch_parent() -> Path | None:
    """Memory where there is room, so that no disk is timed."""
    memory = Path("/dev/shm")
    return memory if memory.is_dir() and shutil.disk_usage(memory).free >= SCRATCH_BYTES else None


def measure(arguments: argparse.Namespace, saved: Path) -> results.Results:
    gpu = results.gpu_name()
    options = Options(
        build=arguments.build.resolve(),
        engine="cuda" if gpu else "cpu",
        peers=arguments.peers,
        shapes=arguments.shapes,
        ct_volumes=arguments.ct_volumes,
        compile_seconds=arguments.compile_seconds,
    )
    found = {name: results.Outcome(results.describe_machine(gpu)) for name in arguments.only}
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch_parent())))
        running = []
        for name, outcome in found.items():
            if SECTIONS[name].needs_gpu and not gpu:
                outcome.notes.append("Skipped: it needs a GPU.")
                print(f"{name}: skipped, it needs a GPU", flush=True)
            else:
                running.append(runner.Running(name, SECTIONS[name], options, scratch, outcome))
                stack.callback(running[-1].end)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        limits = arguments.prepare_seconds, arguments.limit_seconds
        try:
            runner.run(running, *limits, lambda: results.save(found, saved))
        except KeyboardInterrupt:
            for section in running:
                if not section.ended:
                    section.outcome.failures.append("interrupted")
    return found


def main() -> int:
    arguments = parse_arguments()
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    arguments.out.mkdir(parents=True, exist_ok=True)
    saved = arguments.out / "results.json"
    if arguments.render:
        found = {name: outcome for path in arguments.render for name, outcome in results.load(path).items()}
    else:
        found = measure(arguments, saved)
    results.save(found, saved)
    (arguments.out / "report.md").write_text(report.markdown(found))
    plot.draw(found, arguments.out / "speed.png")
    print(f"\n{report.headline(found)}\n\nThe whole report is in {arguments.out}.")
    return int(any(outcome.failures for outcome in found.values()))


if __name__ == "__main__":
    sys.exit(main())
