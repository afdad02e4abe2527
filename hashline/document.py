"""One revision of a text file: its bytes, its lines and its tag.

Lines end at LF, CRLF or CR and at nothing else, so `str.splitlines` is never used. Bytes that the
codec cannot decode are carried as lone surrogates, and come back unchanged when encoded.
"""

import codecs
import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import webencodings

from ..base.errors import Refusal
from ..base.wording import SURROGATE
from .notebooks.notebook import NOTEBOOK, DamagedNotebook, Notebook, OtherFormat
from .splice import LineMap, Splice, splices_between, splices_between_texts

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def tag_of(normalised: bytes) -> str:
    """The tag of text that is already UTF-8, with LF line ends and no BOM."""
    return hashlib.sha256(normalised).hexdigest()[:16].upper()


def split_lines(normalised: str) -> list[str]:
    lines = normalised.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


class Document:
    """One revision of a text file.

    Immutable. `codec` applies unless the bytes start with a BOM. Raises `binary` for what is not text.

    Under the codec `NOTEBOOK` the text is that of the cells. If there are none to read it is the plain text, and
    `damage` says why.
    """

    notebook: Notebook | None = None
    damage: str | None = None

    def __init__(self, data: bytes, codec: str = "utf-8") -> None:
        fallback = webencodings.Encoding(codec, codecs.lookup("utf-8" if codec == NOTEBOOK else codec))
        try:
            text, encoding = webencodings.decode(data, fallback, errors="surrogateescape")
        except UnicodeDecodeError as error:
            raise Refusal("binary", f"it is not valid {error.encoding} at byte {error.start}") from None
        if "\0" in text:
            raise Refusal("binary", "it holds NUL bytes")
        self.data = data
        self.text: str = text
        self.codec: str = encoding.codec_info.name
        self.has_bom = encoding is not fallback
        if codec == NOTEBOOK:
            try:
                with suppress(OtherFormat):
                    self.notebook = Notebook(text)
                    self.text, self.codec = self.notebook.text, NOTEBOOK
            except DamagedNotebook as damage:
                self.damage = str(damage)

    @property
    def stored(self) -> "Document":
        """The text that the bytes spell, which for a notebook is its JSON."""
        return Document(self.data) if self.notebook else self

    def as_code(self, path: str) -> tuple[str, "Document"]:
        """The path and the text to give a parser. Lines and columns are this document's."""
        if self.notebook:
            return path + self.notebook.extension, Document(self.notebook.code.encode())
        return path, self

    @cached_property
    def normalised(self) -> str:
        return with_lf(self.text)

    @cached_property
    def utf8(self) -> bytes:
        """The normalised text as the tag hashes it."""
        if self.codec == "utf-8" and not self.has_bom and b"\r" not in self.data:
            return self.data
        return self.normalised.encode("utf-8", "surrogateescape")

    @cached_property
    def tag(self) -> str:
        return tag_of(self.utf8)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.normalised)

    @cached_property
    def endings(self) -> list[str]:
        """One per line; the last is empty if the final newline is missing."""
        endings = LINE_END.findall(self.text) if "\r" in self.text else ["\n"] * self.text.count("\n")
        return endings if self.has_final_newline else [*endings, ""]

    @cached_property
    def has_undecodable_bytes(self) -> bool:
        return not self.text.isascii() and SURROGATE.search(self.text) is not None

    @property
    def has_final_newline(self) -> bool:
        return self.text[-1:] in ("", "\n", "\r")

    def with_text(self, text: str) -> "Document":
        """Other text under the same codec and BOM."""
        if self.notebook:
            return self.spliced(splices_between(self.lines, split_lines(with_lf(text))))
        try:
            data = (BOM + text if self.has_bom else text).encode(self.codec, "surrogateescape")
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise Refusal("encoding", f"{self.codec} has no {character!r} (U+{ord(character):04X})") from None
        return Document(data, self.codec)

    def spliced(self, splices: Sequence[Splice], final_newline: bool | None = None) -> "Document":
        """Apply sorted splices. Every other line keeps its bytes, and new lines take a neighbour's ending."""
        if self.notebook:
            return Document(self.stored.with_text(self.notebook.spliced(splices)).data, NOTEBOOK)
        # Some legacy codecs give one character two spellings; encoding again would rewrite untouched lines.
        if self.codec not in ("utf-8", "utf-16-le", "utf-16-be") and self.with_text(self.text).data != self.data:
            raise Refusal("encoding", f"its bytes do not survive decoding and encoding as {self.codec}")
        ends_in_newline = self.has_final_newline if final_newline is None else final_newline
        if "\r" not in self.text:
            runs = ["\n".join(run) for run in self._runs_with(splices) if run]
            return self.with_text("\n".join(runs) + ("\n" if ends_in_newline and runs else ""))
        return self._spliced_keeping_endings(splices, ends_in_newline)

    def _spliced_keeping_endings(self, splices: Sequence[Splice], ends_in_newline: bool) -> "Document":
        old_endings = self.endings[:]
        if not self.has_final_newline:
            old_endings[-1] = old_endings[-2] if len(old_endings) > 1 else "\n"
        lines = [line for run in self._runs_with(splices) for line in run]
        endings: list[str] = []
        position = 0
        for start, removed, body in splices:
            endings += old_endings[position:start]
            replaced = old_endings[start : start + min(removed, len(body))]
            neighbour = replaced[-1:] or old_endings[max(start - 1, 0) : max(start, 1)] or ["\n"]
            endings += replaced + neighbour * (len(body) - len(replaced))
            position = start + removed
        endings += old_endings[position:]
        if endings and not ends_in_newline:
            endings[-1] = ""
        _keep_empty_lines_apart(lines, endings)
        pieces = [""] * (2 * len(lines))
        pieces[::2], pieces[1::2] = lines, endings
        return self.with_text("".join(pieces))

    def _runs_with(self, splices: Sequence[Splice]) -> Iterator[Sequence[str]]:
        position = 0
        for start, removed, body in splices:
            yield from (self.lines[position:start], body)
            position = start + removed
        yield self.lines[position:]


def document_of(data: bytes | None, codec: str) -> Document | None:
    """None where there is no file, or one that is not text."""
    try:
        return None if data is None else Document(data, codec)
    except Refusal:
        return None


def line_map_between(before: Document | None, after: Document | None) -> LineMap:
    return LineMap.of(splices_between_texts(before.normalised if before else "", after.normalised if after else ""))


def _keep_empty_lines_apart(lines: list[str], endings: list[str]) -> None:
    """A CR line followed by an empty LF line would read back as a single CRLF line."""
    if "\r" in endings:
        for index in range(1, len(lines)):
            if endings[index - 1] == "\r" and endings[index] == "\n" and not lines[index]:
                endings[index] = "\r\n"


def check_new_text(text: str, document: Document | None) -> None:
    """Refuse text that could not be read back from the file as it was sent."""
    if "\0" in text:
        raise Refusal("binary", "the new text holds a NUL character, which would make the file binary")
    if text.isascii():
        return
    if found := SURROGATE.search(text):
        raise Refusal("encoding", f"the new text holds the lone surrogate U+{ord(found[0]):04X}")
    if document and document.has_undecodable_bytes:
        raise Refusal(
            "encoding",
            f"it has bytes that are not {document.codec}, so non-ASCII text would mix two encodings. "
            "Send ASCII, or name the file's codec in the `encoding` setting",
        )
