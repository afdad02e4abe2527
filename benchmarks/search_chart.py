"""The chart in docs/performance.md."""

from pathlib import Path

CHART = Path(__file__).resolve().parent.parent / "docs" / "images" / "search.png"
_STYLES = {"Pillion": ("#0072B2", "o"), "FFF": ("#E69F00", "s"), "ripgrep, all hits": ("#777777", "^")}


def draw(rows: list[tuple[str, float, float, float]]) -> None:
    """Each row is a query, and the milliseconds of each contender."""
    from matplotlib.figure import Figure

    rows = sorted(rows, key=lambda row: row[2])
    figure = Figure(figsize=(9, 0.22 * len(rows) + 1.3), layout="constrained")
    axes = figure.subplots()
    places = range(len(rows))
    axes.hlines(places, [row[1] for row in rows], [row[2] for row in rows], color="#CCCCCC", zorder=1)
    for column, (name, (colour, marker)) in enumerate(_STYLES.items(), 1):
        axes.scatter([row[column] for row in rows], places, 22, colour, marker=marker, label=name, zorder=2)
    # The font has no Chinese, Japanese or Korean.
    labels = [row[0][:42] if max(row[0]) < "\u2e80" else f"({len(row[0])} Asian characters)" for row in rows]
    axes.set_yticks(places, labels, fontsize=8, family="monospace", parse_math=False)
    axes.set(xscale="log", xlabel="milliseconds (log scale)", ylim=(-1, len(rows)))
    axes.set_title("The first 50 hits in the Linux tree", loc="left")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(axis="x", color="#EEEEEE")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(CHART, dpi=100)
