"""The steps that bring a state file from each format to the next. Its `user_version` is its format.

Owners create their tables when they first need them, in the newest shape. So a new table needs no
step, and a step must allow for its table being absent.
"""

import sqlite3
from collections.abc import Callable

MigrationStep = Callable[[sqlite3.Connection], None]


def _adding_column(table: str, column: str) -> MigrationStep:
    def add(database: sqlite3.Connection) -> None:
        if database.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", (table,)).fetchall():
            database.execute(f"ALTER TABLE {table} ADD COLUMN {column}")

    return add


# By the format that they lead to.
STEPS: dict[int, list[MigrationStep]] = {
    2: [_adding_column("changes", "new_mode INTEGER")],
}
FORMAT = max(STEPS)


def format_of(database: sqlite3.Connection) -> int:
    """0 for a new file."""
    return database.execute("PRAGMA user_version").fetchone()[0]


def migrate(database: sqlite3.Connection) -> None:
    """Each format's steps and its number are one transaction, so a failure leaves the format before it."""
    while format_of(database) < FORMAT:
        database.execute("BEGIN IMMEDIATE")
        with database:
            # Another process may have taken the step while this one waited for the lock.
            if (found := format_of(database)) < FORMAT:
                for step in STEPS.get(found + 1, ()):
                    step(database)
                database.execute(f"PRAGMA user_version = {found + 1}")
