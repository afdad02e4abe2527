"""Runs every suite, or those named as arguments, and rewrites their figures in docs/performance.md."""

import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "performance.md"
SUITES = "search", "explore", "editing", "proxy", "hooks", "tasks", "workflow", "soak"


def with_figures(page: str, name: str, figures: str) -> str:
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    if opening not in page:
        page += f"\n## {name.capitalize()}\n\n{opening}\n{closing}\n"
    return f"{page[: page.index(opening)]}{opening}\n{figures.strip()}\n{page[page.index(closing) :]}"


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SUITES):
        raise SystemExit(f"There is no suite {', '.join(sorted(unknown))}. The suites are {', '.join(SUITES)}.")
    for name in names or SUITES:
        figures = importlib.import_module(name).run()
        print(figures, flush=True)
        PAGE.write_text(with_figures(PAGE.read_text(), name, figures))


if __name__ == "__main__":
    main(sys.argv[1:])
