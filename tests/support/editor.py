"""A scripted editor: any LSP client with buffers, or with `plugin=True` one that speaks Pillion's messages."""

import re
import threading

from support.client import Client

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor(Client):
    def __init__(self, folder, env, *flags, encoding="utf-16", plugin=False, name="Scribe", applies_edits=True, **more):
        capabilities = {
            "general": {"positionEncodings": [encoding]},
            "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}} if applies_edits else {},
        }
        super().__init__(folder, env, *flags, capabilities=capabilities, options={"editor": plugin}, name=name, **more)
        self.codec, self.unit = _CODECS[encoding]
        self.texts, self.versions, self.modified = {}, {}, {}
        self.lock = threading.RLock()
        self.handlers["workspace/applyEdit"] = self.apply_edit
        self.handlers["pillion/flush"] = self.flush

    def uri(self, path):
        return (self.folder / path).as_uri()

    def open(self, path, text=None):
        self.texts[path] = (self.folder / path).read_bytes().decode() if text is None else text
        self.versions[path], self.modified[path] = 1, False
        document = {"uri": self.uri(path), "languageId": "", "version": 1, "text": self.texts[path]}
        self.notify("textDocument/didOpen", {"textDocument": document})
        self.sync()

    def type(self, path, old, new):
        """Replace the first `old` in the buffer, as a person would."""
        with self.lock:
            start = self.texts[path].index(old)
            self.splice(path, [(start, start + len(old), new)])
        self.sync()

    def splice(self, path, edits):
        with self.lock:
            changes = []
            for start, end, new in edits:
                text = self.texts[path]
                span = {"start": self._position(text, start), "end": self._position(text, end)}
                changes.append({"range": span, "text": new})
                self.texts[path] = text[:start] + new + text[end:]
            self.modified[path] = True
            self._changed(path, changes)

    def reload(self, path):
        with self.lock:
            self.texts[path], self.modified[path] = (self.folder / path).read_bytes().decode(), False
            self._changed(path, [{"text": self.texts[path]}])
        self.sync()

    def save(self, path):
        with self.lock:
            (self.folder / path).write_bytes(self.texts[path].encode())
            self.modified[path] = False
            self.notify("textDocument/didSave", {"textDocument": {"uri": self.uri(path)}})
        self.sync()

    def close_buffer(self, path):
        del self.texts[path]
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(path)}})
        self.sync()

    def sync(self):
        """Returns once the server has taken in everything sent so far."""
        self.start("no/suchMethod").exception(60)

    def flush(self, _):
        with self.lock:
            return {
                "buffers": [
                    {"uri": self.uri(path), "version": self.versions[path], "modified": self.modified[path]}
                    for path in self.texts
                ]
            }

    def apply_edit(self, params):
        with self.lock:
            for change in params["edit"]["documentChanges"]:
                path = next(path for path in self.texts if self.uri(path) == change["textDocument"]["uri"])
                if change["textDocument"]["version"] != self.versions[path]:
                    return {"applied": False, "failureReason": "the buffer has changed"}
                text = self.texts[path]
                edits = [
                    (*(self._offset(text, edit["range"][end]) for end in ("start", "end")), edit["newText"])
                    for edit in change["edits"]
                ]
                self.splice(path, edits[::-1])
        return {"applied": True}

    def _changed(self, path, changes):
        self.versions[path] += 1
        document = {"uri": self.uri(path), "version": self.versions[path]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def _position(self, text, offset):
        starts = [start for start in _line_starts(text) if start <= offset]
        return {
            "line": len(starts) - 1,
            "character": len(text[starts[-1] : offset].encode(self.codec)) // self.unit,
        }

    def _offset(self, text, position):
        start = _line_starts(text)[position["line"]]
        return start + len(text[start:].encode(self.codec)[: position["character"] * self.unit].decode(self.codec))


def _line_starts(text):
    return [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
