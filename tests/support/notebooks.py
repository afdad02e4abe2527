"""Notebooks, as Jupyter writes them."""

import json


def code(source, *outputs, **more):
    lines = source.splitlines(keepends=True)
    count = 1 if outputs else None
    return {
        "cell_type": "code",
        "execution_count": count,
        "metadata": {},
        "outputs": [*outputs],
        "source": lines,
    } | more


def markdown(source, **more):
    return {"cell_type": "markdown", "metadata": {}, "source": source.splitlines(keepends=True)} | more


def printed(text):
    return {"name": "stdout", "output_type": "stream", "text": text.splitlines(keepends=True)}


def picture(size=2000):
    return {
        "data": {"image/png": "iVBO" * size, "text/plain": ["<Figure>"]},
        "metadata": {},
        "output_type": "display_data",
    }


def notebook(*cells, minor=5, **options):
    cells = [{"id": f"c{number}"} | cell if minor >= 5 else cell for number, cell in enumerate(cells)]
    content = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": minor}
    return json.dumps(content, **{"indent": 1, "sort_keys": True, "ensure_ascii": False} | options) + "\n"
