"""A project's store as plain rows, for a backup."""

import json
import sqlite3
from collections.abc import Callable


def dump(db: sqlite3.Connection, put: Callable[[str, bytes], object]) -> None:
    """Hand over each table as JSON, and each binary value by itself, with names."""
    for table, columns in _tables(db).items():
        rows = []
        for number, row in enumerate(db.execute(f"SELECT {', '.join(columns)} FROM {table}")):
            rows.append(values := list(row))
            for index, value in enumerate(values):
                if isinstance(value, bytes):
                    put(name := f"blobs/{table}-{number}-{columns[index]}", value)
                    values[index] = {"blob": name}
        put(f"tables/{table}.json", json.dumps({"columns": columns, "rows": rows}).encode())


def load(db: sqlite3.Connection, take: Callable[[str], bytes]) -> None:
    """Fill a new store from what `dump` handed over. Only values come from there, never a name or any SQL."""
    db.execute("PRAGMA defer_foreign_keys = ON")
    db.execute("DELETE FROM project")
    for table, columns in _tables(db).items():
        stored = json.loads(take(f"tables/{table}.json"))
        if stored["columns"] != columns:
            raise ValueError(f"The table '{table}' has other columns.")
        rows = ([take(value["blob"]) if isinstance(value, dict) else value for value in row] for row in stored["rows"])
        db.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})", rows)


def _tables(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Return the columns that are stored, not computed."""
    tables = db.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid"
    )
    query = "SELECT name FROM pragma_table_info(?) ORDER BY cid"
    return {table: [name for (name,) in db.execute(query, (table,))] for (table,) in tables.fetchall()}
