"""`pillion doctor`. It starts the servers itself, so that it also works when the daemon does not."""

import argparse
import json
import os
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from ....base.errors import Refusal
from ....base.vcs.roots import find_root
from ....base.wording import counted
from ....handlers.replies.servers import server_fields
from ....hashline.document import Document
from ....indexers.languages.configured import ConfiguredGrammars
from ....indexers.languages.registry import Grammars
from ....indexers.syntax import questions
from ....indexers.syntax.parsed import Unparsed
from ....indexers.syntax.parsers import Parsers, TextToParse
from ....proxy.client.survey import Sample, files_by_language, samples, try_out
from ....proxy.detection.detection import Detection, Detector, shown
from ....workspace.settings.files import SettingsFiles
from ....workspace.state.trust import Trust, trust_notice
from ...client.link import Unavailable, real_folder
from ..calling import ProgressBar, add_json, print_text
from .installation import Observation, examine

Entry = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    root = find_root(real_folder())
    try:
        trust = Trust(root)
        settings = SettingsFiles(root, trust)
        detector = Detector(root, settings, trust, os.environ)
        grammars = ConfiguredGrammars(settings)()
        findings = examine(root, settings, trust)
        languages = _examine(root, settings, detector, grammars)
    except (Refusal, OSError) as error:
        raise Unavailable(str(error)) from None
    problems = [*settings.problems, *detector.catalogue.problems, *_grammar_problems(root, grammars)]
    if waiting := [
        each for each, what in settings.loosening.items() if what.table == "languages" and not trust.covers(each)
    ]:
        problems.append(trust_notice(waiting))
    if detector.off:
        problems.append(f"Language servers are switched off: {detector.off}.")
    rows = [row for entry in languages if entry["files"] for row in _lines(entry)]
    rows.append(f"No files here: {', '.join(each['language'] for each in languages if not each['files']) or 'none'}.")
    lines = [*problems, "Installation", *(row for each in findings for row in _finding_rows(each))]
    text = "\n".join([*lines, "", "Languages", *(f"  {row}" for row in rows)])
    installation = [each._asdict() for each in findings]
    report = {"text": text, "problems": problems, "installation": installation, "languages": languages}
    print_text(json.dumps(report) if arguments.json else text)
    projects = (project for entry in languages for project in entry["projects"])
    lacks_server = any(project["needed"] and not project["works"] for project in projects)
    return int(bool(problems) or lacks_server or any(each.state == "failed" for each in findings))


def _finding_rows(finding: Observation) -> Iterator[str]:
    yield f"  {'FAILED' if finding.state == 'failed' else finding.state:<6}  {finding.subject}: {finding.text}"
    yield from (f"{'':12}{row}" for row in (finding.remedy or "").splitlines())


def _grammar_problems(root: str, grammars: Grammars) -> Iterator[str]:
    """Each grammar or query that settings name is tried."""
    yield from grammars.problems
    parsers = Parsers(root)
    with closing(parsers.pool):
        for grammar in (each for each in grammars.by_name.values() if each.query_text is not None):
            try:
                parsers.ask(questions.outline, [TextToParse(Document(b"\n"), grammar)])
            except Unparsed as problem:
                yield f"[languages.{grammar.name}] does not work: {problem}."


def _examine(root: str, settings: SettingsFiles, detector: Detector, grammars: Grammars) -> list[Entry]:
    catalogue = detector.catalogue
    kinds = [*catalogue.kinds, *(kind for kind, _ in catalogue.withheld)]
    counts = files_by_language(root, grammars, kinds)
    languages: dict[str, Entry] = {
        name: {
            "language": name,
            "files": counts[name, True] + counts[name, False],
            "withoutGrammar": counts[name, False],
            "projects": [],
            "install": next((kind.install for kind in kinds if kind.language.name == name and kind.install), None),
        }
        for name in sorted({*(kind.language.name for kind in kinds), *(name for name, _ in counts)})
    }
    found, bar = samples(root, detector, kinds), ProgressBar()
    for count, sample in enumerate(found):
        bar.show("Starting servers", count, len(found))
        languages[sample.language.name]["projects"].append(_project(root, settings, detector, sample))
    bar.close()
    return sorted(languages.values(), key=lambda entry: -entry["files"])


def _project(root: str, settings: SettingsFiles, detector: Detector, sample: Sample) -> Entry:
    detection, marker = detector.detect(sample.path), sample.project.marker
    servers, second = _tried(root, settings, detection), detection.second
    notes = [each.trust_notice for each in (detection, second) if each and each.untrusted]
    if second and not (second.launches or second.untrusted):
        notes.append(
            f"It is set up for {second.kinds[0].name}, which is not installed. {second.kinds[0].install}".strip()
        )
    return {
        "root": shown(root, sample.project.root),
        "marker": marker and shown(root, marker),
        "lookedFor": [kind.command[0] for kind in detection.kinds],
        "servers": servers,
        "secondServers": _tried(root, settings, second) if second else [],
        "works": any(server["starts"] for server in servers),
        # Not for data and scripts, whose servers are used only if they are there.
        "needed": bool(servers) or not sample.language.is_optional,
        "notes": notes,
    }


def _tried(root: str, settings: SettingsFiles, detection: Detection) -> list[Entry]:
    """Up to the first that starts."""
    servers: list[Entry] = []
    for launch in detection.launches:
        began = time.monotonic()
        trial = try_out(root, settings, launch, os.environ)
        outcome = {"starts": not trial.failure, "failure": trial.failure, "version": trial.version}
        servers.append({**server_fields(launch, root), **outcome, "seconds": round(time.monotonic() - began, 2)})
        if not trial.failure:
            break
    return servers


def _lines(entry: Entry) -> Iterator[str]:
    unread = f", {entry['withoutGrammar']:,} with NO GRAMMAR" if entry["withoutGrammar"] else ""
    heading = f"{entry['language']}: {counted(entry['files'], 'file')}{unread}"
    if not entry["projects"]:
        yield f"{heading}; no server is set up"
        return
    if not any(project["needed"] or project["notes"] for project in entry["projects"]):
        yield f"{heading}; its optional server is not installed ({entry['install']})"
        return
    yield heading
    for project in entry["projects"]:
        why = f"because of {project['marker']}" if project["marker"] else "the workspace's own, as no marker was found"
        yield f"  root {project['root']} ({why})"
        if not project["servers"]:
            yield f"    NO SERVER (looked for {', '.join(project['lookedFor']) or 'none'})"
        yield from map(_server_line, (*project["servers"], *project["secondServers"]))
        yield from (f"    {note}" for note in project["notes"])
    if not entry["install"]:
        yield "  defined in settings"
    elif not all(any(server["starts"] for server in project["servers"]) for project in entry["projects"]):
        yield f"  install: {entry['install']}"


def _server_line(server: Entry) -> str:
    interpreter = f", interpreter {server['interpreter']}" if server["interpreter"] else ""
    outcome = f"starts, in {server['seconds']} s" if server["starts"] else f"DOES NOT START: {server['failure']}"
    return f"    {server['name']} {server['version']}".rstrip() + f" ({server['executable']}{interpreter}) {outcome}"
