"""One picture of the results: the whole job beside the wire, and the device beside the best peer."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from bench.results import Results
from bench.rows import Row, number
from bench.sections import device, wire

OURS, OTHERS = "#0b6fb8", "#a5abb3"


def draw_job(axes: Axes, rows: list[Row]) -> None:
    times = {row.other: row.other_value for row in rows} | {"freqnorm": rows[0].value}
    names = sorted(times, key=times.__getitem__)
    colours = [OURS if name == "freqnorm" else OTHERS for name in names]
    bars = axes.bar([name.replace(" ", "\n") for name in names], [times[n] for n in names], color=colours)
    axes.bar_label(bars, [f"{number(times[name])} ms" for name in names], padding=2)
    axes.set_title("The whole job with curl\n" + rows[0].work, loc="left", fontsize=10)
    axes.margins(y=0.1)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)


def draw_device(axes: Axes, rows: list[Row]) -> None:
    cells = {(row.work.split()[0].rstrip(","), row.work.split()[-1]): row.figure for row in rows}
    operations = list(dict.fromkeys(operation for operation, _ in cells))
    shapes = list(dict.fromkeys(shape for _, shape in cells))
    for place, shape in enumerate(shapes):
        offset = 0.6 * ((place + 0.5) / len(shapes) - 0.5)
        present = [operation for operation in operations if (operation, shape) in cells]
        positions = [operations.index(operation) + offset for operation in present]
        axes.scatter(positions, [cells[operation, shape] for operation in present], s=24, label=shape)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}x"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(axis="y", color="#e3e5e8")
    axes.set_axisbelow(True)
    axes.set_xticks(range(len(operations)), operations)
    axes.set_title("On the device\nspeed relative to the best peer", loc="left", fontsize=10)
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=9)


def draw(results: Results, path: Path) -> None:
    """Draws the panels that there are results for, and no file if there are none."""
    rows = {name: results[name].rows if name in results else [] for name in ("wire", "device")}
    panels = [
        (draw_job, [row for row in rows["wire"] if row.work == wire.ONE_CLIENT], 1),
        (draw_device, [row for row in rows["device"] if device.is_raced(row)], 2.4),
    ]
    panels = [panel for panel in panels if panel[1]]
    path.unlink(missing_ok=True)
    if panels:
        widths = [width for _, _, width in panels]
        figure = Figure((3.3 * sum(widths) + 0.5, 3.8), dpi=130, layout="constrained")
        all_axes = figure.subplots(1, len(panels), width_ratios=widths, squeeze=False)[0]
        for axes, (draw_panel, panel_rows, _) in zip(all_axes, panels, strict=True):
            axes.spines[["top", "right"]].set_visible(False)
            draw_panel(axes, panel_rows)
        machines = {results[name].machine for name in rows if rows[name]}
        figure.supxlabel("; ".join(sorted(machines)), fontsize=9, color="#555b63")
        figure.savefig(path)
