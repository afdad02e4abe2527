"""The approval boundaries that a shell command would cross. It knows the usual spellings, and is no sandbox."""

import os
import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise
from typing import NamedTuple

from ...base.errors import Refusal
from ...base.file_names import is_home_or_filesystem_root, is_within
from ...hashline.document import tag_of
from ...indexers.syntax.parsed import Unparsed
from ...indexers.syntax.parsers import Parsers
from ...indexers.syntax.shell import REDIRECTION, commands_in, path_from
from ...workspace.view.paths import Paths
from .secret_files import secret_at

_WRAPPERS = {
    *("sudo", "doas", "env", "time", "timeout", "nohup", "nice", "xargs", "exec", "command", "npx", "uvx", "bunx"),
}
_RUNNERS = {"uv run", "poetry run", "pipx run", "pdm run", "npm exec", "pnpm exec", "pnpm dlx", "yarn dlx"}
# Their options that are followed by a value.
_TAKING_A_VALUE = {
    *("-u", "-g", "-C", "-I", "--user", "--from", "--with", "--project", "--directory", "--group", "--extra"),
    *("--python", "--package", "--env-file"),
}
_SHELLS = {"sh", "bash", "zsh", "dash"}
_HARMLESS = re.compile(
    r".* (?:--dry-run(?!=none)|--dryrun|--help)\b|git (?:push|clean)\b.* -[a-z]*[nh][a-z]*(?: |$)|(?:ba)?sh -n "
)
# Options that come before a subcommand, each perhaps with a value.
_OPTIONS = r"(?: -\S+(?: [^-\s]\S*)?)*"
_END = r"(?: |$)"
_FORCE = r"(?:-\w*f\w*|--force)"
# The subcommands of git that throw away work which is in no commit, or on no other branch.
_DISCARDING = "|".join(
    (
        r"reset\b.* --hard|read-tree(?=.* -u\b).* --reset|stash (?:clear|drop)",
        rf"(?:clean|checkout-index|worktree remove|submodule (?:deinit|update))\b.* {_FORCE}",
        rf"rm(?!.* --cached)(?=.* {_FORCE}).* [.*]",
        r"(?:checkout|switch)\b.* (?:-q?f\w*|--force|--discard-changes)",
        # To take one side of a conflict in named files is part of a merge.
        r"(?:checkout(?=.* -- )|restore)(?!.* --(?:ours|theirs) (?!(?:-- )?\.$))"
        r"(?:(?=.* (?:--worktree|-S?W))|(?!.* (?:--staged|-S)\b)).* (?:[^-\s]|--pathspec)\S*",
        # `xargs` adds the files.
        r"(?:restore|checkout(?: HEAD)? --)$",
        rf"branch\b.* -D|branch(?=.* (?:-f?df?|--delete){_END}).* {_FORCE}",
    )
)
# These show, copy or change the files that they are given. Those that search take a pattern or a script first.
_ON_FILES = {
    *(REDIRECTION, "cat", "less", "more", "head", "tail", "nl", "tac", "bat", "cut", "sort", "diff", "strings"),
    *("base64", "xxd", "od", "cp", "mv", "rm", "ln", "install", "tee", "truncate", "dd", "scp", "rsync"),
}
_SEARCHING = {"grep", "rg", "sed", "awk", "perl", "jq", "yq"}
# Pillion's own, which in a shell belong to no agent's session.
_PILLION_ON_FILES = {"read", "outline", "write", "move"}
# It stands for any command that touches one.
_SECRET_FILE = "\0secret"
# Each is matched at the start of a command's words. The gravest comes first.
_RULES = {
    "destroy": r"git (?:push\b.* (?:-[a-z]*[fd][a-z]*|--force\S*|--delete|--mirror|[+:]\S+)"
    rf"|{_DISCARDING}){_END}|find \./?(?: -mindepth 1| -type f)* -delete"
    rf"|rm(?=.* (?:-\w*[rR]\w*|--recursive){_END}).* (?:/(?!tmp/)\S*|~\S*|\$\{{?HOME\S*|\.\.\S*|\.|\*|\.git(?:/\S*)?"
    rf"|\.(?:\[[!^]\.\]|\?\?)?\*){_END}"
    rf"|(?:terraform|tofu|pulumi|cdk)\b(?!.* plan ).* -?destroy\b|kubectl\b.* delete |helm{_OPTIONS} uninstall|dropdb"
    r"|mkfs|dd\b.* of=/dev/(?!null)"
    r"|aws s3 r[mb] |gh repo delete|(?:psql|mysql)\b.*(?i:drop (?:database|table|schema)|truncate )",
    "deploy": r"kubectl\b.* (?:apply|rollout (?:restart|undo)|scale|set image) |pulumi up"
    rf"|helm{_OPTIONS} (?:install|upgrade|rollback)"
    r"|(?:terraform|tofu)\b.* apply\b|vercel\b.* --prod|ansible-playbook(?!.* --(?:syntax-)?check)"
    rf"|(?:vercel|netlify|fly|flyctl|firebase|wrangler|serverless|sls|cdk|sam|gcloud|kamal|make|just|npm|pnpm|yarn|bun)"
    rf"(?: \S+){{0,2}} deploy(?:[:-]\S+)?{_END}"
    r"|(?:(?:(?:ba|z)?sh|python[\d.]*|node|source|\.)(?: -\w+)* (?:\S*/)?)?"
    rf"deploy(?:(?:[-_](?!test)\w+)*\.(?:sh|py|m?js))?{_END}",
    "publish": rf"(?:git|jj{_OPTIONS} git) push\b"
    rf"|(?:npm|pnpm|yarn(?: npm)?|bun|cargo|poetry|uv|hatch|flit|vsce|ovsx|make){_OPTIONS}(?: run)? publish{_END}"
    rf"|(?:python\S* -m )?twine upload|(?:gem|docker|podman)(?: image| compose)? push|docker\b.* --push{_END}"
    r"|mvn\b.* deploy\b|gh (?:release create|pr merge)",
    "payment": r"stripe (?:charges|payment_intents|refunds|payouts|transfers) create",
    "secrets": rf"{_SECRET_FILE}|gh (?:secret (?:set|delete)|auth token)|vault (?:kv|read|write) "
    r"|aws secretsmanager |kubectl\b.* get secrets?\b",
    "upload": rf"(?:scp|rsync) .* [\w.@-]+:\S*$|(?:aws s3|gsutil) (?:cp|sync|mv)(?: -\S+)* [^-\s]\S* (?:s3|gs)://"
    r"|gh gist create|curl(?!.*(?://| )(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?:[:/ ]|$))"
    r".* (?:-T|--upload-file|(?:-F|--form) \S*@\S+|(?:-d|--data\S*) @\S+)"
    rf"{_END}",
}
# A glob, a pathspec, or a command that lists files.
_NO_BRANCH = re.compile(r"\*|\{.*,|^:|--name-only|ls-files")
_EXPANDED = re.compile(r"[$`{\0]")
_HOME = re.compile(r"^\$(?:HOME|\{HOME\})(?=/|$)")
# How a shell is asked for the folder that it is in, or for the repository's.
_HERE = re.compile(
    r"^(?:\$PWD|\$\{PWD(?::?\?[^}]*)?\}|(?:\$\(|`)(?:pwd(?: -[LP])?|git rev-parse --show-toplevel)[)`])(?=/|$)"
)


class _Place(NamedTuple):
    """Where a command runs."""

    root: str
    folder: str


def find_boundaries(parsers: Parsers, script: str, paths: Paths) -> list[str]:
    """Refuses a script that cannot be judged, so that no client takes it for harmless."""
    tag = tag_of(script.encode(errors="replace"))
    try:
        return parsers.run(boundaries_of_script, tag, script, _Place(paths.root, paths.folder))
    except Unparsed as problem:
        message = f"This command cannot be judged: {problem}. Do not run it. Split it into simpler commands."
        raise Refusal("too_large", message) from None


def boundaries_of_script(script: str, place: _Place | None = None) -> list[str]:
    """That of each of its commands, the gravest first. This runs in a worker."""
    found = {
        next((name for name, rule in _RULES.items() if re.match(rule, command)), None)
        for command in _commands_in(script, place)
        if not _HARMLESS.match(command)
    }
    return [name for name in _RULES if name in found]


def _commands_in(script: str, place: _Place | None) -> Iterator[str]:
    """Each with its program's bare name first, and without its quotes."""
    waiting, seen = [(script, os.curdir)], set[tuple[str, str]]()
    while waiting:
        for command in commands_in(*waiting.pop()):
            if not (words := _unwrapped(command.words)):
                continue
            # As in `npx wrangler@latest`.
            program, arguments = os.path.basename(words[0]).partition("@")[0], words[1:]
            # A `cd` may fail, or be skipped.
            for folder in {os.curdir, command.folder}:
                yield from _readings(program, arguments, folder, place)
            if (inner := _script_run_by(program, arguments)) and (inner, command.folder) not in seen:
                seen.add((inner, command.folder))
                waiting.append((inner, command.folder))


def _readings(program: str, arguments: list[str], folder: str, place: _Place | None) -> Iterator[str]:
    """What the rules are matched with, for one command in a folder that is spelled as in the script."""
    if program == "git":
        arguments, folder = _git_subcommand(arguments, folder)
    on_disk = os.path.join(place.folder if place else "", os.path.expanduser(_plain_path(folder, place)))
    if _touches_secret(program, arguments, on_disk):
        yield _SECRET_FILE
    if program == "git":
        arguments = _plain_git(arguments, on_disk)
    elif program == "rm":
        arguments = [each if each[:1] in "-" else _plain_path(path_from(folder, each), place) for each in arguments]
    yield " ".join([program, *arguments])


def _git_subcommand(arguments: list[str], folder: str) -> tuple[list[str], str]:
    """The words from the subcommand on, and the folder that git's own options lead to."""
    for position, (before, word) in enumerate(pairwise(["", *arguments])):
        if before == "-C":
            folder = path_from(folder, word)
        elif word == "--help" or not (word.startswith("-") or before in ("-c", "--git-dir", "--work-tree")):
            return arguments[position:], folder
    return [], folder


def _touches_secret(program: str, arguments: list[str], folder: str) -> bool:
    operands = [
        re.sub(r"^[io]f=", "", each)
        for before, each in pairwise(["", *arguments])
        if not each.startswith(("-", "!")) and before not in ("--exclude", "--exclude-dir")
    ]
    if program == "pillion" and operands[:1] == ["grep"]:
        operands = operands[2:]
    elif program in _SEARCHING:
        # After an option's value the pattern stands later, and neither `process.env` nor `s/a/b.env/` is a file.
        operands = [
            each
            for each in operands[1:]
            if each.startswith(".") or os.path.lexists(os.path.join(folder, each)) or "/" in each
            if not each.endswith("/")
        ]
    elif program == "git" and operands[:1] in (["add"], ["diff"], ["show"]):
        # As in `HEAD:.env`. One that opens with a colon leaves files out.
        operands = [each.rpartition(":")[2] for each in operands if not each.startswith(":")]
    elif program not in _ON_FILES and not (program == "pillion" and _PILLION_ON_FILES.intersection(operands[:1])):
        return False
    return any(secret_at(each.rstrip("*"), folder) for each in operands)


def _script_run_by(program: str, arguments: list[str]) -> str | None:
    if program == "eval":
        return " ".join(arguments)
    if program == "git" and {"submodule", "foreach"} <= set(arguments):
        return " ".join(dropwhile(lambda each: each.startswith("-"), arguments[arguments.index("foreach") + 1 :]))
    if program in _SHELLS:
        for index, option in enumerate(arguments):
            if re.fullmatch(r"-\w*c\w*", option):
                return next((each for each in arguments[index:] if not each.startswith("-")), None)
    return None


def _plain_git(arguments: list[str], folder: str) -> list[str]:
    """Each as one word, and with the `--` that tells a checkout of files from one of a branch."""
    if arguments[:1] == ["checkout"] and {"--", "-b", "-B", "--orphan"}.isdisjoint(arguments):
        for position, word in enumerate(arguments[1:], 1):
            if _NO_BRANCH.search(word) or os.path.lexists(os.path.join(folder, _HERE.sub(".", word))):
                arguments = [*arguments[:position], "--", *arguments[position:]]
                break
    return [each.replace(" ", "_") for each in arguments]


def _plain_path(word: str, place: _Place | None) -> str:
    """One spelling for each place: within the workspace, the relative one. What else a shell expands is left alone."""
    word = _HERE.sub(".", _HOME.sub("~", word))
    if not word or _EXPANDED.search(word):
        return word
    if place and word.startswith(("/", "~/")) and not is_home_or_filesystem_root(place.root):
        real = os.path.realpath(os.path.expanduser(word))
        if is_within(real, place.root):
            return os.path.relpath(real, place.folder)
    return word if word.startswith("~") else os.path.normpath(word)


def _unwrapped(words: list[str]) -> list[str]:
    if words[:2] in (["command", "-v"], ["command", "-V"]):
        return []
    if " ".join(words[:2]) in _RUNNERS:
        words = ["env", *words[2:]]
    if not words or os.path.basename(words[0]) not in _WRAPPERS:
        return words
    for position, (before, word) in enumerate(pairwise(words), 1):
        if not (word in _WRAPPERS or before in _TAKING_A_VALUE or re.match(r"-|\d|\w+=|[A-Z]+$", word)):
            return words[position:]
    return []
