"""The sources that `explore` is measured on, each from its registry, with its model-labelled questions."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import toolbox
from support.client import Client
from support.project import Project

SOURCES: list[dict[str, Any]] = json.loads(Path(__file__).with_name("explore_questions.json").read_text())["sources"]


def projects(scratch: Path, *names: str) -> Iterator[tuple[dict[str, Any], Project]]:
    """A fresh repository of each source, or of those named."""
    for source in (each for each in SOURCES if not names or each["name"] in names):
        with closing(Project(scratch / source["name"])) as project:
            shutil.copytree(_folder_of(source), project.root, dirs_exist_ok=True)
            yield source, project


def await_index(agent: Client) -> None:
    """And the vectors, if there is a model."""

    def is_ready() -> bool:
        result = agent.call("explore", query="is it ready")
        return not result["pending"] and not result.get("withoutVectors")

    while not is_ready():
        time.sleep(1)


def _folder_of(source: dict[str, Any]) -> Path:
    name, package = f"explore-{source['name']}", source["package"]
    if source["registry"] == "npm":
        return toolbox.npm(name, package) / source["name"] / source["folder"].removeprefix("package/")
    if source["registry"] == "debian":
        return toolbox.debian(name, package) / source["folder"]
    return toolbox.wheel(name, package) / source["folder"]
