"""`pillion doctor`. It starts the servers itself, so that it also works when the daemon does not."""

import argparse
import json
import os
import time
from collections.abc import Iterator
from typing import Any

from ....base.errors import Refusal
from ....base.vcs.roots import find_root
from ....handlers.replies.servers import server_fields
from ....proxy.client.survey import Sample, samples, try_out
from ....proxy.detection.detection import Detector, shown
from ....workspace.settings.files import SettingsFiles
from ....workspace.state.trust import Trust
from ...client.link import Unavailable, real_folder
from ..calling import ProgressBar, add_json, print_text

Entry = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    root = find_root(real_folder())
    try:
        trust = Trust(root)
        settings = SettingsFiles(root, trust)
        detector = Detector(root, settings, trust, os.environ)
        languages = _examine(root, settings, detector)
    except (Refusal, OSError) as error:
        raise Unavailable(str(error)) from None
    problems = [*settings.problems, *detector.catalogue.problems]
    if detector.off:
        problems.append(f"Language servers are switched off: {detector.off}.")
    text = "\n".join([*problems, *(line for entry in languages for line in _lines(entry))])
    print_text(json.dumps({"text": text, "problems": problems, "languages": languages}) if arguments.json else text)
    return int(bool(problems) or not all(project["works"] for entry in languages for project in entry["projects"]))


def _examine(root: str, settings: SettingsFiles, detector: Detector) -> list[Entry]:
    catalogue = detector.catalogue
    kinds = [*catalogue.kinds, *(kind for kind, _ in catalogue.withheld)]
    languages: dict[str, Entry] = {
        kind.language.name: {"language": kind.language.name, "projects": []} for kind in kinds
    }
    for name, entry in languages.items():
        entry["install"] = next((kind.install for kind in kinds if kind.language.name == name and kind.install), None)
    found, bar = samples(root, detector, kinds), ProgressBar()
    for count, sample in enumerate(found):
        bar.show("Starting servers", count, len(found))
        languages[sample.language.name]["projects"].append(_project(root, settings, detector, sample))
    bar.close()
    return sorted(languages.values(), key=lambda entry: not entry["projects"])


def _project(root: str, settings: SettingsFiles, detector: Detector, sample: Sample) -> Entry:
    detection, marker = detector.detect(sample.path), sample.project.marker
    servers: list[Entry] = []
    for launch in detection.launches:
        began = time.monotonic()
        trial = try_out(root, settings, launch, os.environ)
        outcome = {"starts": not trial.failure, "failure": trial.failure, "version": trial.version}
        servers.append({**server_fields(launch, root), **outcome, "seconds": round(time.monotonic() - began, 2)})
        if not trial.failure:
            break
    notes = [detection.trust_notice] if detection.untrusted else []
    return {
        "root": shown(root, sample.project.root),
        "marker": marker and shown(root, marker),
        "lookedFor": [kind.command[0] for kind in detection.kinds],
        "servers": servers,
        "works": any(server["starts"] for server in servers),
        "notes": notes,
    }


def _lines(entry: Entry) -> Iterator[str]:
    install = f"install: {entry['install']}" if entry["install"] else "defined in settings"
    if not entry["projects"]:
        yield f"{entry['language']}: no files here ({install})"
        return
    yield entry["language"]
    for project in entry["projects"]:
        why = f"because of {project['marker']}" if project["marker"] else "the workspace's own, as no marker was found"
        yield f"  root {project['root']} ({why})"
        for server in project["servers"]:
            interpreter = f", interpreter {server['interpreter']}" if server["interpreter"] else ""
            outcome = (
                f"starts, in {server['seconds']} s" if server["starts"] else f"DOES NOT START: {server['failure']}"
            )
            yield (
                f"    {server['name']} {server['version']}".rstrip()
                + f" ({server['executable']}{interpreter}) {outcome}"
            )
        if not project["servers"]:
            yield f"    NO SERVER (looked for {', '.join(project['lookedFor']) or 'none'})"
        yield from (f"    {note}" for note in project["notes"])
    yield f"  {install}"
