"""Results as Markdown."""

from bench.results import Outcome, Results
from bench.rows import Row, number
from bench.sections import SECTIONS

VERDICTS = {True: "met", False: "**missed**", None: ""}
NOTE_CHARACTERS = 300


def cells(row: Row) -> dict[str, str]:
    return {
        "Work": row.work,
        "freqnorm": f"{number(row.value)} {row.unit}",
        "Compared with": f"{row.other}, {number(row.other_value)} {row.unit}" if row.other else "",
        "Result": row.worded(row.figure) if row.other else "",
        "Target": row.target,
        "Verdict": VERDICTS[row.met],
    }


def detail_cells(row: Row) -> dict[str, str]:
    return {name: number(value) if isinstance(value, float) else value for name, value in row.details.items()}


def summary(row: Row) -> str:
    return " | ".join(filter(None, cells(row).values()))


def table(lines: list[dict[str, str]]) -> str:
    """Leaves out the columns that are empty."""
    columns = [name for name in {n: None for line in lines for n in line} if any(x.get(name) for x in lines)]
    grid = [columns, ["---"] * len(columns), *([line.get(name, "") for name in columns] for line in lines)]
    return "\n".join(f"| {' | '.join(line)} |" for line in grid) if lines else ""


def bullets(texts: list[str]) -> str:
    return "\n".join(f"- {' '.join(text.split())[:NOTE_CHARACTERS]}" for text in texts)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def headline(results: Results) -> str:
    """The rows that have a target, and whatever failed."""
    rows = [row for outcome in results.values() for row in outcome.rows if row.target]
    failures = [f"Failed in {name}: {text}" for name, outcome in results.items() for text in outcome.failures]
    return paragraphs(table([cells(row) for row in rows]), bullets(failures))


def chapter(name: str, outcome: Outcome) -> str:
    section, rows = SECTIONS[name], outcome.rows
    if section.worst_first:
        rows = sorted(rows, key=lambda row: (row.other, -row.figure))
    return paragraphs(
        f"## {section.title}",
        f"Measured with {outcome.machine}. {' '.join(section.method.split())}" if rows else "",
        table([cells(row) | detail_cells(row) for row in rows]),
        bullets(outcome.notes + [f"Failed: {text}" for text in outcome.failures]),
    )


def markdown(results: Results) -> str:
    chapters = [chapter(name, outcome) for name, outcome in results.items()]
    legend = "Shapes are x, y, z. Times in columns without a unit are in ms."
    return paragraphs("# Benchmark results", legend, headline(results), *chapters) + "\n"
