"""A supervisor's entry point. Its arguments are the repository, the job and its lock; its input is Pi's command.

With no lock, it only settles a job whose supervisor has died.
"""

import os
import sys

from ....base.system.processes.own_python import detach

if __name__ == "__main__":
    repository, job_id, *lock = sys.argv[1:]
    if lock:
        command = sys.stdin.buffer.read()
        detach()
        from .supervisor import supervise

        supervise(repository, job_id, command)
    else:
        from ..settling import settle_if_lost
        from ..table import JobTable

        table = JobTable(repository)
        settle_if_lost(table, table.get(job_id), os.environ, wait=True)
