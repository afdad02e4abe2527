"""Standard input and output as a stream of LSP messages."""

import os
import threading
from collections.abc import Iterator

from ...base.jsonrpc import Frames, Message, WireError, decode, encode
from ...base.system.pipes import has_lost_its_reader, is_writable, readable

_STDIN, _STDOUT = 0, 1


class Stdio:
    """The client's end of the relay. Any thread may write to it."""

    def __init__(self) -> None:
        self._writing = threading.Lock()

    def messages(self) -> Iterator[tuple[Message, bytes]]:
        """Each with its body. What is no message is answered with an error."""
        frames = Frames()
        while data := _read():
            for body in frames.feed(data):
                try:
                    if isinstance(body, WireError):
                        raise body
                    yield decode(body), body
                except WireError as error:
                    self.fail(error)

    def fail(self, error: WireError) -> None:
        self.write(encode(error.reply))

    def write(self, data: bytes) -> bool:
        """False once the client has stopped listening for good."""
        rest = memoryview(data)
        with self._writing:
            while rest:
                try:
                    rest = rest[os.write(_STDOUT, rest) :]
                except BlockingIOError:
                    is_writable(_STDOUT)
                except OSError:
                    return False
        return True

    @property
    def is_abandoned(self) -> bool:
        return has_lost_its_reader(_STDOUT)


def _read() -> bytes:
    while True:
        try:
            return os.read(_STDIN, 1 << 16)
        except BlockingIOError:
            readable([_STDIN])
        except OSError:
            return b""
