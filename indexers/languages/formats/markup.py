"""Tags that do not pair up, in HTML, Vue and Svelte. A browser accepts any other text."""

import re
from html.parser import HTMLParser

VOID_TAGS = frozenset(re.findall(r"\w+", "area base br col embed hr img input link meta param source track wbr"))
_END_IS_OPTIONAL = frozenset(
    re.findall(r"\w+", "html head body p li dt dd rt rp optgroup option caption colgroup thead tbody tfoot tr td th")
)
_RAW = re.compile(r"(?is)<!--.*?-->|<(script|style)\b.*?</\1\s*>|\{")
_IN_EXPRESSION = re.compile(
    r"""[{}`]|//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.|(?!))*+"|'(?:[^'\\\n]|\\.|(?!))*+'"""
    r"|[(,=] ?/(?![/*])(?:\\.|\[(?:\\.|[^\]\n]|(?!))*+\]|[^/\n]|(?!))++/"
)
_IN_TEMPLATE_STRING = re.compile(r"(?s)\\.|`|\$\{")
_BLOCK = re.compile(r"\{\s*([#/])(if|each|await|key|snippet)\b")


class _Tags(HTMLParser):
    """Pairs each end tag with the nearest start tag of its name."""

    def __init__(self) -> None:
        super().__init__(convert_charrefs=False)
        self.faults: list[tuple[int, str]] = []
        # The name, line and column of each.
        self._open: list[tuple[str, int, int]] = []
        # By name: the first that was closed from further left, which is likelier to lack its end than the outermost.
        self._suspects: dict[str, int] = {}

    def handle_starttag(self, tag: str, attrs: object) -> None:
        # `<Input>` is a component.
        if tag not in VOID_TAGS or (self.get_starttag_text() or "").startswith(f"<{tag.title()}"):
            self._open.append((tag, *self.getpos()))

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        """It needs no partner."""

    def handle_endtag(self, tag: str) -> None:
        line, column = self.getpos()
        index = next((at for at in range(len(self._open) - 1, -1, -1) if self._open[at][0] == tag), None)
        if index is not None:
            self._leave_open(index + 1)
            _, opened, indent = self._open.pop()
            if line > opened and column < indent:
                self._suspects.setdefault(tag, opened)
        elif tag not in VOID_TAGS and tag not in ("html", "head", "body"):
            self.faults.append((line, f"`{_shown(tag, '/')}` closes nothing"))

    def close(self) -> None:
        super().close()
        self._leave_open(0)

    def _leave_open(self, start: int) -> None:
        for tag, line, _ in self._open[start:]:
            if tag not in _END_IS_OPTIONAL and tag not in VOID_TAGS:
                self.faults.append((max(line, self._suspects.pop(tag, 0)), f"`{_shown(tag, '')}` is never closed"))
        del self._open[start:]


def html_faults(text: bytes) -> list[tuple[int, str]]:
    tags = _Tags()
    # Python's parser raises at a marked section that it does not know.
    tags.feed(text.decode(errors="replace").replace("<![", "<!_"))
    tags.close()
    return sorted(tags.faults)


def svelte_faults(text: bytes) -> list[tuple[int, str]]:
    """Expressions are left out, and blocks such as `{#if}` are paired as tags are."""
    source = text.decode(errors="replace")
    pieces: list[str] = []
    done = position = 0
    while found := _RAW.search(source, position):
        position = found.end()
        if found[0] != "{":
            continue
        if (position := _expression_end(source, position)) < 0:
            return [(source.count("\n", 0, found.start()) + 1, "`{` is never closed")]
        block = _BLOCK.match(source, found.start())
        stand_in = f"<{block[1].strip('#')}block--{block[2]}>" if block else "_"
        pieces += source[done : found.start()], stand_in, "\n" * source.count("\n", found.start(), position)
        done = position
    return html_faults("".join([*pieces, source[done:]]).encode())


def _expression_end(source: str, start: int) -> int:
    unclosed, position = ["{"], start
    while unclosed:
        token = (_IN_TEMPLATE_STRING if unclosed[-1] == "`" else _IN_EXPRESSION).search(source, position)
        if token is None:
            return -1
        if token[0] == "}" or token[0] == unclosed[-1] == "`":
            unclosed.pop()
        elif token[0] in ("{", "${", "`"):
            unclosed.append(token[0])
        position = token.end()
    return position


def _shown(tag: str, slash: str) -> str:
    return f"{{{slash or '#'}{tag.removeprefix('block--')}}}" if tag.startswith("block--") else f"<{slash}{tag}>"
