"""How well `explore` ranks, beside plain BM25, and how its callers compare with a language server's."""

import math
import random
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean

import install_servers
from explore_sources import await_index, projects
from pillion.indexers.definitions.roles import role_of
from pillion.indexers.definitions.words import terms_in
from pillion.indexers.languages.registry import built_in_grammars
from support.client import Client, Failure
from support.project import Project
from support.real_servers import use_server

FUNCTIONS = 150
SERVERS = {
    "scrapy": ("ty", install_servers.python),
    "mkdocs": ("ty", install_servers.python),
    "mobx": ("typescript-language-server", install_servers.typescript_language_server),
    "go-git": ("gopls", install_servers.gopls),
}
# What a server needs to load a source whose dependencies are not installed.
PROJECT_FILES = {
    "mobx": {"tsconfig.json": '{"compilerOptions": {"target": "esnext", "moduleResolution": "bundler"}}'},
    "go-git": {"go.mod": "module github.com/go-git/go-git/v5\n\ngo 1.21\n"},
}
Ranker = Callable[[str], list[str]]


def ndcg(found: Sequence[str], right: Sequence[str]) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(found[:10]) if path in right)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(right), 10)))


def plain_bm25(root: Path, *, only_code: bool) -> Ranker:
    """SQLite's own ranking of whole files, with the same terms as Pillion has."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE files USING fts5(path UNINDEXED, terms)")
    for file in (each for each in root.rglob("*") if each.is_file() and ".git" not in each.parts):
        path = str(file.relative_to(root))
        if b"\0" not in (data := file.read_bytes()) and (not only_code or role_of(path, built_in_grammars()) == "code"):
            database.execute(
                "INSERT INTO files VALUES (?, ?)", (path, " ".join(terms_in(data.decode(errors="replace"))))
            )

    def rank(query: str) -> list[str]:
        terms = " OR ".join(f'"{term}"' for term in set(terms_in(query)))
        return [path for (path,) in database.execute("SELECT path FROM files(?) ORDER BY rank LIMIT 10", (terms,))]

    return rank


def explorer(project: Project) -> Ranker:
    await_index(agent := project.client())
    return lambda query: list(dict.fromkeys(each["path"] for each in agent.call("explore", query=query)["results"]))


def with_model(project: Project) -> Ranker:
    done = project.run("setup", "semantic")
    assert done.returncode == 0, done.stderr
    return explorer(project)


def ranking_table(scratch: Path) -> str:
    rankers: dict[str, Callable[[Project], Ranker]] = {
        "Plain BM25": lambda project: plain_bm25(project.root, only_code=False),
        "Plain BM25, without tests, docs and data": lambda project: plain_bm25(project.root, only_code=True),
        "`explore`": explorer,
        "`explore` with the model": with_model,
    }
    scores = defaultdict[tuple[str, str], list[float]](list)
    for source, project in projects(scratch):
        for name, prepare in rankers.items():
            rank = prepare(project)
            for each in source["questions"]:
                found, right = rank(each["query"]), each["files"]
                score = any(path in right for path in found[:5]) if each["kind"] == "bug" else ndcg(found, right)
                scores[name, each["kind"]].append(score)
    counts = {kind: len(scores["`explore`", kind]) for kind in ("question", "symbol", "bug")}
    return "\n".join(
        [
            f"| Ranking | {counts['question']} questions, NDCG@10 | {counts['symbol']} symbols, NDCG@10 "
            f"| {counts['bug']} bug reports, a right file among the first five |\n|---|---|---|---|",
            *(
                f"| {name} | {mean(scores[name, 'question']):.2f} | {mean(scores[name, 'symbol']):.2f} "
                f"| {mean(scores[name, 'bug']):.0%} |"
                for name in rankers
            ),
        ]
    )


def functions_of(project: Project, agent: Client) -> list[dict]:
    """Drawn at random from the code that is no test."""
    paths = sorted(path for path in project.tree() if role_of(path, built_in_grammars()) == "code")
    outlines = (agent.call("outline", path=path, limit=5000) for path in paths if path.endswith((".py", ".ts", ".go")))
    symbols = [each for outline in outlines for each in outline["symbols"] if each["kind"] in ("function", "method")]
    counts = Counter((each["path"], each["qualifiedName"]) for each in symbols)
    # Constructors and operators are not called by their names.
    named = [each for each in symbols if not each["name"].startswith(("__", "constructor"))]
    return random.Random(1).sample(
        [each for each in named if counts[each["path"], each["qualifiedName"]] == 1], FUNCTIONS
    )


def compare_callers(project: Project, server: str, install: Callable[[], list[Path]]) -> Counter[str]:
    """All are asked of `explore` before a server runs."""
    use_server(project, server, install)
    await_index(agent := project.client())
    functions, counts = functions_of(project, agent), Counter[str]()
    answers = [
        agent.call("explore", query=each["qualifiedName"], constraints=[f"./{each['path']}"]) for each in functions
    ]
    assert not agent.call("status")["servers"]
    for function, answer in zip(functions, answers, strict=True):
        place = {"path": function["path"], "line": function["line"], "symbol": function["name"], "limit": 10_000}
        if answer["mode"] != "symbol" or answer["results"][0]["line"] != function["line"]:
            counts["not found"] += 1
            continue
        try:
            calls, references = (
                {(each["path"], each["line"]) for each in agent.call("lsp", action=action, **place)["locations"]}
                for action in ("incomingCalls", "references")
            )
        except Failure:
            counts["unanswered"] += 1
            continue
        ours = {(each["path"], each["line"]): each["certain"] for each in answer["callers"]}
        counts.update({"served": len(calls), "listed": len(calls & ours.keys())})
        for call, is_certain in ours.items():
            kind = "certain" if is_certain else "unsure"
            counts.update([kind, *([] if call in calls | references else [f"{kind} alone"])])
            if is_certain and call not in calls | references:
                print("Certain, and not the server's:", function["qualifiedName"], call)
    return counts


def callers_table(scratch: Path) -> str:
    rows = [
        f"| Callers of {FUNCTIONS} functions in | The server's | Of those, listed | Marked certain "
        "| Of those, not the server's | Marked unsure | Of those, not the server's |\n|---|---|---|---|---|---|---|"
    ]
    for source, project in projects(scratch):
        project.write(PROJECT_FILES.get(source["name"], {}))
        server, install = SERVERS[source["name"]]
        counts = compare_callers(as_package(project, source["name"]), server, install)
        print(source["name"], dict(counts), flush=True)
        rows.append(
            f"| {source['name']}, by {server} | {counts['served']} | {counts['listed'] / counts['served']:.0%} "
            f"| {counts['certain']} | {counts['certain alone']} | {counts['unsure']} | {counts['unsure alone']} |"
        )
    return "\n".join(rows)


def as_package(project: Project, name: str) -> Project:
    """A Python package's files must lie in a folder of its name, or its imports of itself lead nowhere."""
    if (project.root / "__init__.py").exists():
        files = [each for each in project.root.iterdir() if each.name != ".git"]
        (project.root / name).mkdir()
        for each in files:
            each.rename(project.root / name / each.name)
        project.write({"pyproject.toml": ""})
    return project
