"""A network namespace that has only loopback. Run as a script, this is the process that holds it open."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

_SET_FLAGS, _UP = 0x8914, 1
_IS_ROOT = os.geteuid() == 0


class Network:
    """`listener` is a socket on its loopback, and `entering` goes before a command that is to run there."""

    def __init__(self):
        ours, theirs = socket.socketpair()
        user = [] if _IS_ROOT else ["--map-current-user", "--keep-caps"]
        with ours, theirs:
            self._holder = subprocess.Popen(
                ["unshare", "--net", *user, sys.executable, __file__], stdin=subprocess.PIPE, stdout=theirs
            )
            theirs.close()
            names, descriptors, _, _ = socket.recv_fds(ours, 1024, 1)
        assert names == b"lo", "the namespace could not be made, or has more than loopback"
        self.listener = socket.socket(fileno=descriptors[0])
        user = [] if _IS_ROOT else ["--user", "--preserve-credentials"]
        self.entering = ["nsenter", f"--target={self._holder.pid}", "--net", *user]

    def close(self):
        self.listener.close()
        self._holder.stdin.close()
        self._holder.wait()


def _hold():
    with socket.socket() as listener, socket.socket(fileno=1) as test:
        fcntl.ioctl(listener, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        socket.send_fds(test, [" ".join(name for _, name in socket.if_nameindex()).encode()], [listener.fileno()])
    sys.stdin.read()


if __name__ == "__main__":
    _hold()
