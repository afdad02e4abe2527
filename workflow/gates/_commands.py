"""The approval boundary that a shell command would cross. It knows the usual spellings, and is no sandbox."""

import os
import re
import shlex
from collections.abc import Iterator

import tree_sitter

from ...indexers.syntax._grammars import BASH, language_of
from ...indexers.syntax._masks import masked
from ...workspace._paths import Paths
from ...workspace._root import is_home_or_filesystem_root, is_within

_MOST_NESTING = 3
_WRAPPERS = {
    "sudo",
    "doas",
    "env",
    "time",
    "timeout",
    "nohup",
    "nice",
    "xargs",
    "exec",
    "command",
    "npx",
    "uvx",
    "bunx",
}
_SHELLS = {"sh", "bash", "zsh", "dash"}
_HARMLESS = re.compile(r".* (?:--dry-run(?!=none)|--dryrun|--help)\b|git (?:push|clean)\b.* -[a-z]*n[a-z]*(?: |$)")
_GIT = r"git(?: -[Cc] \S+| --\S+)*"
_END = r"(?: |$)"
# Each is matched at the start of a command's words. The first that matches wins.
_RULES = {
    "destroy": rf"{_GIT} (?:push\b.* (?:-f|--force\S*|--delete|--mirror|[+:]\S+)|reset\b.* --hard|clean\b.* -\w*f\w*"
    rf"|branch\b.* -D|stash clear){_END}"
    rf"|rm(?=.* (?:-\w*[rR]\w*|--recursive){_END}).* (?:/(?!tmp/)\S*|~\S*|\$\{{?HOME\S*|\.\.\S*|\.|\*|\.git(?:/\S*)?)"
    rf"{_END}"
    r"|(?:terraform|tofu|pulumi|cdk)\b.* -?destroy\b|kubectl\b.* delete |helm uninstall|dropdb"
    r"|mkfs|dd\b.* of=/dev/(?!null)"
    r"|aws s3 r[mb] |gh repo delete|(?:psql|mysql)\b.*(?i:drop (?:database|table|schema)|truncate )",
    "deploy": r"kubectl\b.* (?:apply|rollout (?:restart|undo)|scale) |helm (?:install|upgrade|rollback)|pulumi up"
    r"|(?:terraform|tofu)\b.* apply\b|vercel\b.* --prod|ansible-playbook(?!.* --(?:syntax-)?check)"
    rf"|(?:vercel|netlify|fly|flyctl|firebase|wrangler|serverless|sls|cdk|sam|gcloud|kamal|make|just|npm|pnpm|yarn|bun)"
    rf"(?: \S+){{0,2}} deploy(?:[:-]\S+)?{_END}|(?:(?:ba)?sh (?:\S*/)?)?deploy(?:\.sh|\.py)?{_END}",
    "publish": rf"{_GIT} push\b|(?:npm|pnpm|yarn|bun|cargo|poetry|uv|hatch|flit|vsce|ovsx|make)"
    rf"(?: run| -\S+)* publish{_END}"
    r"|(?:python\S* -m )?twine upload|(?:gem|docker|podman) push|mvn\b.* deploy\b|gh (?:release create|pr merge)",
    "payment": r"stripe (?:charges|payment_intents|refunds|payouts|transfers) create",
    "secrets": r"(?:cat|less|head|tail|cp|base64|tee)\b.*[ /](?:\.env(?:\.(?!example|sample|template)\w+)?"
    r"|id_(?:rsa|ed25519)"
    rf"|\.aws/credentials|\.netrc|\.pypirc){_END}|gh (?:secret (?:set|delete)|auth token)|vault (?:kv|read|write) "
    r"|aws secretsmanager |kubectl\b.* get secrets?\b",
    "upload": rf"(?:scp|rsync) .* [\w.@-]+:\S*$|(?:aws s3|gsutil) (?:cp|sync|mv) \S+ (?:s3|gs)://|gh gist create"
    r"|curl(?!.*//(?:localhost|127\.0\.0\.1)\b).* (?:-T|--upload-file|(?:-F|--form) \S*@\S+|(?:-d|--data\S*) @\S+)"
    rf"{_END}",
}
_LONGEST_COMMAND = 4000
_EXPANDED = re.compile(r"^~|[$`{\0]")


def boundary_of_command(script: str, paths: Paths | None = None) -> str | None:
    commands = [command for command in _commands_in(script, paths, _MOST_NESTING) if not _HARMLESS.match(command)]
    return next((name for name, rule in _RULES.items() if any(re.match(rule, each) for each in commands)), None)


def _commands_in(script: str, paths: Paths | None, nesting: int) -> Iterator[str]:
    """Each with its program's bare name first, and without its quotes."""
    parser = tree_sitter.Parser(language_of(BASH))
    nodes = [parser.parse(masked(BASH, script.encode(errors="replace"))).root_node]
    while nodes:
        nodes += (node := nodes.pop()).named_children
        if node.type == "command" and (words := _unwrapped(_words_of(node))):
            program = os.path.basename(words[0])
            arguments = [_plain_path(word, paths) for word in words[1:]] if program == "rm" else words[1:]
            yield " ".join([program, *arguments])[:_LONGEST_COMMAND]
            runs_text = program == "eval" or (program in _SHELLS and re.fullmatch(r"-\w*c", words[-2:][0]))
            if runs_text and nesting:
                yield from _commands_in(words[-1], paths, nesting - 1)


def _plain_path(word: str, paths: Paths | None) -> str:
    """One spelling for each place: within the workspace, the relative one. What the shell will expand is left alone."""
    if not word or _EXPANDED.search(word):
        return word
    if paths and os.path.isabs(word) and not is_home_or_filesystem_root(paths.root):
        real = os.path.realpath(word)
        if is_within(real, paths.root):
            return os.path.relpath(real, paths.folder)
    return os.path.normpath(word)


def _words_of(command: tree_sitter.Node) -> list[str]:
    words: list[str] = []
    for part in (*command.children_by_field_name("name"), *command.children_by_field_name("argument")):
        text = (part.text or b"").decode(errors="replace")
        try:
            words.append(" ".join(shlex.split(text[:_LONGEST_COMMAND])))
        except ValueError:
            words.append(text)
    return words


def _unwrapped(words: list[str]) -> list[str]:
    if words[1:2] == ["run"] and words[0] in ("uv", "poetry", "pipx", "pdm"):
        words = ["env", *words[2:]]
    if words and words[0] in _WRAPPERS:
        programs = (n for n, word in enumerate(words) if word not in _WRAPPERS and not re.match(r"-|\d|\w+=", word))
        return words[next(programs, len(words)) :]
    return words
