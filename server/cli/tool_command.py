"""The command that each tool gets, derived from its declaration."""

import argparse
import json
import os
import sys
from typing import Any, Literal, get_args, get_origin

from ...base.jsonrpc import Message
from ...base.spelling import SHARED_SESSION, camel_case
from ...handlers.tools.schema import alternatives, schema_of
from ...handlers.tools.tool import DECLARED, REQUIRED, Param, Taken, Tool, public_params
from . import search_output
from .calling import add_json, add_session, call, print_text, report_error, text_chunks


def run(tool: Tool, parser: argparse.ArgumentParser, words: list[str]) -> int:
    add_arguments(tool, parser)
    parser.description = f"{tool.description} {tool.in_shell}"
    arguments = _parse(parser, words)
    if tool.takes:
        _name_the_words(tool, parser, arguments)
    elif tool.repeated:
        _gather_repeated(tool, tool.repeated, arguments)
    elif len(tool.positional) > 1:
        _pass_over_flagged(tool, arguments)
    if getattr(arguments, "hook", False):
        from ..hooks.command import run_for

        return run_for("claude-code", None if arguments.session == SHARED_SESSION else arguments.session)
    response = call(tool.method, _params(tool, parser, arguments) | search_output.extra_params(tool, arguments))
    return present(tool, arguments, response)


def present(tool: Tool, arguments: argparse.Namespace, response: Message) -> int:
    """Print the response, and give the exit code."""
    if "error" in response:
        return report_error(response["error"], arguments.json, has_rebase=hasattr(arguments, "rebase"))
    result = response["result"]
    if arguments.json:
        print(json.dumps(result))
    elif getattr(arguments, "dry_run", False) and "diff" in result:
        _print_diff(result)
    else:
        search_output.print_result(tool, arguments, result)
    return int(tool.found_nothing(result))


def _print_diff(result: Message) -> None:
    """Whole, and alone on standard output, so that it can be piped to `git apply`."""
    print_text(result["diff"].removesuffix("\n"))
    for warning in result["warnings"]:
        print(f"Warning: {warning}.", file=sys.stderr)
    references = result.get("references", {})
    for doubt in references.get("doubts", ()):
        print(f"Imports may be left: {doubt}.", file=sys.stderr)
    leftovers = result.get("leftovers", references.get("leftovers", ()))
    if leftovers:
        print("Text search would still find the old name here. Check whether it means the same thing:", file=sys.stderr)
    for place in leftovers:
        print(f"{place['path']}:{place['line']}", file=sys.stderr)
    # What was skipped is among the notes. No row of a diff starts like one.
    for row in result["text"].split("\n"):
        if row.startswith("[Note: "):
            print(row, file=sys.stderr)
    print("Dry run: nothing was changed.", file=sys.stderr)


def add_arguments(tool: Tool, parser: argparse.ArgumentParser) -> None:
    fields = {field.name: field for field in public_params(tool.params)}
    for name in tool.positional:
        options = _options(fields[name])
        nargs = "*" if options.pop("action") == "append" else "?"
        if name == tool.from_stdin:
            options["help"] += " Default, or `-`: standard input."
        parser.add_argument(f"positional_{name}", nargs=nargs, metavar=name.upper(), **options)
    if forms := [_form(tool, action) for action in tool.takes if _bare_params(tool, action)]:
        parser.add_argument("words", nargs="*", metavar="WORD", help=f"In place of flags: {'; '.join(forms)}.")
    if tool.repeated:
        explanation = f"With more words, all but the last are each a {tool.positional[0].upper()}."
        parser.add_argument("words", nargs="*", type=_text, metavar="WORD", help=explanation)
    for name, field in fields.items():
        options = _options(field)
        if name in tool.positional:
            options["help"] = argparse.SUPPRESS
        parser.add_argument(_flag(name), dest=name, default=None, **options)
    search_output.add_arguments(tool, parser)
    if tool.name == "structural_gate":
        explanation = "The same as `pillion hook claude-code`."
        parser.add_argument("--hook", action="store_true", help=explanation)
    add_session(parser)
    add_json(parser)


def _bare_params(tool: Tool, action: str) -> list[Taken]:
    return [each for each in tool.taken_by(action) if each.is_positional]


def _form(tool: Tool, action: str) -> str:
    names = (
        name.upper() if is_required else f"[{name.upper()}]" for name, is_required, _ in _bare_params(tool, action)
    )
    return " ".join([action, *names])


def _name_the_words(tool: Tool, parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    """What the words after the action mean depends on it. They stand for the params that no flag has given."""
    action = arguments.positional_action or arguments.action or DECLARED[tool.params]["action"].default
    bare = [each for each in _bare_params(tool, action) if getattr(arguments, each.name) is None]
    if len(arguments.words) > len(bare):
        advice = "Quote a text that has spaces, and give other params as flags" if bare else "Give params as flags"
        flagged = [each.name.upper() for each in _bare_params(tool, action) if each not in bare]
        ending = f", as a flag gives {' and '.join(flagged)}" if flagged else f". {advice}"
        parser.error(f"there are too many words for `{_form(tool, action)}`{ending}")
    for (name, _, _), word in zip(bare, arguments.words, strict=False):
        as_flag = parser.parse_args([f"{_flag(name)}={word}"])
        setattr(arguments, f"positional_{name}", getattr(as_flag, name))


def _gather_repeated(tool: Tool, several: str, arguments: argparse.Namespace) -> None:
    """The last word is the last param, unless a flag gives that. The others are the first param, or else `several`."""
    values, (first, last) = vars(arguments), tool.positional
    words = [word for name in tool.positional if (word := values.pop(f"positional_{name}")) is not None]
    words += arguments.words
    is_first_flagged = values[first] is not None or values[several] is not None
    if values[last] is None and len(words) > (0 if is_first_flagged else 1):
        values[f"positional_{last}"] = words.pop()
    if words:
        values.update({f"positional_{several}": words} if len(words) > 1 else {f"positional_{first}": words[0]})


def _pass_over_flagged(tool: Tool, arguments: argparse.Namespace) -> None:
    """In `replace FILE --old a --new b` the word is the path. If no param is left for one, it counts as given twice."""
    words = [word for name in tool.positional if (word := getattr(arguments, f"positional_{name}")) is not None]
    free = [name for name in tool.positional if getattr(arguments, name) is None]
    if len(words) <= len(free):
        named = dict.fromkeys(tool.positional) | dict(zip(free, words, strict=False))
        vars(arguments).update((f"positional_{name}", word) for name, word in named.items())


def _flag(name: str) -> str:
    """A name that is one of Python's keywords has an underscore at its end."""
    return f"--{name.rstrip('_').replace('_', '-')}"


def _parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Flags may stand between positionals. Before Python 3.13 that mode ignores `--`, so those words are masked."""
    cut = words.index("--") if "--" in words else len(words)
    # No argument can hold a NUL, so the mask is unmistakable.
    masked = [f"\0{word}" if word.startswith("-") else word for word in words[cut + 1 :]]
    # That mode formats the usage first, which takes a millisecond, so it is kept for words that need it.
    arguments, left_over = parser.parse_known_args(words[:cut] + masked)
    return parser.parse_intermixed_args(words[:cut] + masked) if left_over else arguments


def _options(field: Param) -> dict[str, Any]:
    kind = alternatives(field.type)[0]
    explanation: str = field.description.replace("%", "%%")
    if field.default not in (REQUIRED, None, False, ""):
        explanation += f" Default: {field.default}."
    options: dict[str, Any] = {"help": explanation, "action": _Once}
    if kind is bool:
        return options | {"action": "store_true"}
    if get_origin(kind) is Literal:
        return options | {"choices": get_args(kind)}
    if kind == list[str]:
        return options | {"action": "append", "type": _text}
    if kind is str:
        return options | {"type": _text_or_object if dict[str, Any] in alternatives(field.type) else _text}
    if kind in (int, float):
        return options | {"type": kind}
    return options | {"type": _json, "help": f"{explanation} As JSON: {_shape(schema_of(kind))}."}


class _Once(argparse.Action):
    """The action of a flag that takes one value.

    Left to argparse, a second `--constraints` would silently take the place of the first.
    """

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, option_string: Any = None
    ) -> None:
        if getattr(namespace, self.dest) not in (None, values):
            parser.error(f"{option_string} is given twice, and takes one value")
        setattr(namespace, self.dest, values)


def _text(word: str) -> str:
    return word.removeprefix("\0")


def _text_or_object(word: str) -> Any:
    return _json(word) if word.lstrip().startswith("{") else _text(word)


def _json(word: str) -> Any:
    try:
        return json.loads(_text(word))
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"it is not valid JSON ({error}). `--help` shows its shape") from None


def _shape(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_shape, schema["anyOf"]))
    if "items" in schema:
        return f"[{_shape(schema['items'])}, ...]"
    return f"{{{', '.join(schema['properties'])}}}" if "properties" in schema else schema["type"]


def _from_stdin(field: Param, parser: argparse.ArgumentParser, is_exact: bool) -> Any:
    # An agent's shell has an empty standard input, and a forgotten argument must not empty a file.
    text = "".join(text_chunks("-", keeps_bom=is_exact))
    if not text:
        parser.error(f"{field.name.upper()} is required, and standard input is empty. For no text at all, pass ''")
    try:
        return _options(field)["type"](text)
    except argparse.ArgumentTypeError as error:
        parser.error(f"standard input: {error}")


def _params(tool: Tool, parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> Message:
    params: Message = {"session": arguments.session}
    for field in public_params(tool.params):
        forms = getattr(arguments, f"positional_{field.name}", None), getattr(arguments, field.name)
        # An empty list is no words at all, unless it was written as JSON.
        is_repeatable = alternatives(field.type)[0] == list[str]
        given = [value for value in forms if value is not None and (value or not is_repeatable)]
        if len(given) > 1:
            parser.error(f"{field.name.upper()} is given twice")
        is_needed = not (given or getattr(arguments, "retry", False))
        if field.name == tool.from_stdin and (given == ["-"] or (is_needed and not os.isatty(0))):
            given = [_from_stdin(field, parser, is_exact=tool.name == "write" and bool(arguments.force))]
        if given:
            params[camel_case(field.name)] = given[0]
        elif field.default is REQUIRED:
            name = field.name.upper() if field.name in tool.positional else _flag(field.name)
            parser.error(f"{name} is required")
    return params
