"""Asking about a socket or a lock never waits, and leaves no descriptor behind."""

import errno
import fcntl
import os
import socket

import pytest

from pillion.base.system.locks import try_lock
from pillion.base.system.resources import descriptor_usage
from pillion.base.system.sockets import connect_to, is_listening


@pytest.fixture(autouse=True)
def short_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.timeout(10)
def test_a_listener_whose_queue_is_full_is_not_waited_for():
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
        listener.listen(0)
        answers = [is_listening("socket") for _ in range(5)]
    assert (answers[0], answers[-1]) == (True, False)


def test_a_socket_that_cannot_be_used_is_no_listener_and_leaks_nothing():
    os.symlink("loop", "loop")
    before = descriptor_usage()
    with pytest.raises(OSError) as error:
        connect_to("loop")
    assert (error.value.errno, is_listening("loop"), descriptor_usage()) == (errno.ELOOP, False, before)


def test_a_file_system_without_locks_leaks_nothing(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(fcntl, "flock", refuse)
    before = descriptor_usage()
    with pytest.raises(OSError) as error:
        try_lock("lock")
    assert (error.value.errno, descriptor_usage()) == (errno.ENOLCK, before)
