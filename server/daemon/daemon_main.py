"""The daemon's entry point. Its arguments are the root, the lifetime lock and the listening socket."""

import gc
import os
import sys

from ...base.system.processes.own_python import detach, undo_daemon_tunables, undo_locale_coercion
from ...base.system.processes.suspension import record_pid

if __name__ == "__main__":
    detach()
    record_pid(int(sys.argv[2]))
    undo_locale_coercion()
    undo_daemon_tunables()
    # The optional model's matrices are small, and numpy would start a thread on each core for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and little garbage. The host turns the collector on again.
    gc.disable()
    from .daemon import main

    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
