"""Workspace edits, and the code actions and commands that lead to them."""

from typing import NamedTuple

from ...workspace.view.positions import TextEdit
from .fields import BadField, Json, each, each_or_none, field, integer, mapping, optional, position, string, uri


class EditFile(NamedTuple):
    """Edits to one file's text. `version` is that of the text, if the server names it."""

    uri: str
    version: int | None
    edits: tuple[TextEdit, ...]


class CreateFile(NamedTuple):
    """The creation of an empty file."""

    uri: str
    overwrite: bool
    ignore_if_exists: bool


class MoveFile(NamedTuple):
    """The move of a file or a folder."""

    old_uri: str
    new_uri: str


class DeleteFile(NamedTuple):
    """The removal of a file or a folder."""

    uri: str


EditStep = EditFile | CreateFile | MoveFile | DeleteFile


class WorkspaceEdit(NamedTuple):
    """The steps of a workspace edit, in order."""

    steps: tuple[EditStep, ...]
    # An editor that asked for a rename is sent this.
    raw: object = None


class ServerCommand(NamedTuple):
    """A command, which the server or a particular editor can run."""

    name: str
    # They go back to the server as they came.
    arguments: object


class Offer(NamedTuple):
    """A code action in a list. Only the chosen one is parsed further, so a fault in another does no harm."""

    title: str
    kind: str
    raw: Json


class CodeAction(NamedTuple):
    """What a code action does: first its edit, then its command."""

    edit: WorkspaceEdit | None
    command: ServerCommand | None


def parse_workspace_edit(value: object) -> WorkspaceEdit:
    edit: object = value or []
    steps = optional(edit, "documentChanges", each(_step)) or optional(edit, "changes", _changes)
    return WorkspaceEdit(steps or (), value)


def parse_apply_edit(params: object) -> WorkspaceEdit | None:
    return optional(params, "edit", parse_workspace_edit)


def parse_text_edits(result: object) -> tuple[TextEdit, ...]:
    return each_or_none(_text_edit)(result)


def parse_offers(result: object) -> list[Offer]:
    """Without those that are disabled."""
    return [offer for offer in each_or_none(_offer)(result) if offer]


def is_bare_command(action: Json) -> bool:
    """LSP allows a command in the place of a code action."""
    return isinstance(action.get("command"), str)


def needs_resolving(offer: Offer) -> bool:
    return "data" in offer.raw and not offer.raw.get("edit") and not is_bare_command(offer.raw)


def parse_code_action(value: object) -> CodeAction:
    if is_bare_command(mapping(value)):
        return CodeAction(None, parse_command(value))
    return CodeAction(optional(value, "edit", parse_workspace_edit), optional(value, "command", parse_command))


def parse_command(value: object) -> ServerCommand:
    return ServerCommand(field(value, "command", str), mapping(value).get("arguments") or [])


def _offer(value: object) -> Offer | None:
    action = mapping(value)
    if action.get("disabled"):
        return None
    return Offer(" ".join(field(action, "title", string).split()), str(action.get("kind") or ""), action)


def _changes(by_uri: object) -> tuple[EditStep, ...]:
    return tuple(EditFile(uri(file), None, field(by_uri, file, each(_text_edit))) for file in mapping(by_uri))


def _step(step: object) -> EditStep:
    match mapping(step).get("kind"):
        case None:
            file, version = field(step, "textDocument", _versioned)
            return EditFile(file, version, field(step, "edits", each(_text_edit)))
        case "create":
            options = optional(step, "options", mapping) or {}
            return CreateFile(
                field(step, "uri", uri), bool(options.get("overwrite")), bool(options.get("ignoreIfExists"))
            )
        case "rename":
            return MoveFile(field(step, "oldUri", uri), field(step, "newUri", uri))
        case "delete":
            return DeleteFile(field(step, "uri", uri))
        case _:
            raise BadField("should be create, rename or delete", "kind")


def _versioned(document: object) -> tuple[str, int | None]:
    return field(document, "uri", uri), optional(document, "version", integer)


def _text_edit(edit: object) -> TextEdit:
    start, end = field(edit, "range", lambda span: (field(span, "start", position), field(span, "end", position)))
    return TextEdit(start, end, field(edit, "newText", string))
