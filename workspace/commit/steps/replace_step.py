"""The step of a commit that gives an existing file other bytes or another mode, or trades it with a symlink."""

import errno
import os
import shutil
import threading
from collections.abc import Callable

from ....base.system.files import copy_owner, write_at
from ....base.system.folders import NO_LINK
from ....base.system.swap import WriterWatch, exchange, sync_file, written_by_others
from ..hard_links import Inode, inode_of
from .file_steps import ChangedMeanwhile, Content, Uncertain, write_staged

Writers = Callable[[], set[Inode]]


class Replace:
    """The step that changes an existing file. It swaps in a staged copy if a copy can stand for the file.

    It writes in place for hard links, an owner that we may not give, a folder that we may not write, and a
    file that another program keeps open for writing. With `detach` the file has links that must not
    change, and is never written in place. `writers` is asked only where there is no lease.
    """

    def __init__(
        self,
        target: str,
        staged: str,
        old: Content,
        new: Content,
        rewriting: threading.Lock,
        *,
        detach: bool = False,
        writers: Writers = written_by_others,
    ) -> None:
        self._target, self._staged, self._old, self._new = target, staged, old, new
        self._rewriting = rewriting
        self._has_symlink = old.is_link or new.is_link
        self._detach = detach
        self._writers = writers
        self._in_place = False
        self._was_leased = False

    def stage(self) -> None:
        if self._has_symlink:
            write_staged(self._staged, self._new)
            return
        if not os.access(self._target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only", self._target)
        self._in_place = not self._detach and (os.stat(self._target).st_nlink > 1 or os.path.ismount(self._target))
        if not self._in_place:
            try:
                write_staged(self._staged, self._new, self._copy_attributes)
            except PermissionError:
                if self._detach:
                    raise
                self._in_place = True

    def publish(self) -> None:
        self._turn(self._old, self._new)

    def revert(self) -> None:
        self._turn(self._new, self._old)

    def missed_a_write(self) -> bool:
        """Whether another program, which had it open, has written to the file that was swapped out."""
        return not (self._in_place or self._was_leased or self._old.is_at(self._staged))

    def has_left_a_writer(self, writers: Writers) -> bool:
        """Whether another program opened the file just before it was swapped out, and could still write to it."""
        if self._in_place or self._was_leased or self._has_symlink or self._detach:
            return False
        return inode_of(os.stat(self._staged)) in writers()

    def _copy_attributes(self) -> None:
        status = os.stat(self._target)
        try:
            copy_owner(status, self._staged)
        except PermissionError:
            if not self._detach:
                raise
        shutil.copystat(self._target, self._staged)
        self._set_mode(self._staged, self._new)
        os.utime(self._staged)

    def _set_mode(self, file: str | int, wanted: Content) -> None:
        if self._old.mode != self._new.mode and wanted.mode is not None:
            os.chmod(file, wanted.mode)

    def _turn(self, expected: Content, wanted: Content) -> None:
        if self._has_symlink:
            self._exchange(expected, None)
        elif self._in_place or not self._swap(expected):
            self._in_place = True
            self._rewrite(expected, wanted)

    def _swap(self, expected: Content) -> bool:
        with open(self._target, "rb", buffering=0) as file:
            watch = WriterWatch(file.fileno())
            if not self._detach and self._is_held(file.fileno(), watch):
                return False
            if file.readall() != expected.data:
                raise ChangedMeanwhile
            self._exchange(expected, watch)
            self._was_leased = watch.is_leased
        return True

    def _is_held(self, descriptor: int, watch: WriterWatch) -> bool:
        return watch.held_by_writer or (not watch.is_leased and inode_of(os.fstat(descriptor)) in self._writers())

    def _exchange(self, expected: Content, watch: WriterWatch | None) -> None:
        try:
            # Where a swap takes several steps, no load may find the file missing.
            with self._rewriting:
                exchange(self._staged, self._target)
                if not expected.is_at(self._staged) or (watch and watch.writer_is_waiting()):
                    exchange(self._staged, self._target)
                    raise ChangedMeanwhile
        except FileExistsError:
            raise ChangedMeanwhile from None

    def _rewrite(self, expected: Content, wanted: Content) -> None:
        with open(os.open(self._target, os.O_RDWR | NO_LINK), "r+b", buffering=0) as file, self._rewriting:
            watch = WriterWatch(file.fileno(), exclusive=True)
            if file.readall() != expected.data:
                raise ChangedMeanwhile
            self._set_mode(file.fileno(), wanted)
            try:
                _overwrite(file.fileno(), wanted.data)
                watch.release()  # Readers need not wait for the disk.
                sync_file(file.fileno())
            except OSError as error:
                try:
                    _overwrite(file.fileno(), expected.data)
                    sync_file(file.fileno())
                    self._set_mode(file.fileno(), expected)
                except OSError:
                    raise Uncertain(f"{error.strerror}, and its old bytes could not be put back") from None
                raise


def _overwrite(descriptor: int, data: bytes) -> None:
    written = 0
    while written < len(data):
        written += write_at(descriptor, memoryview(data)[written:], written)
    os.ftruncate(descriptor, len(data))
