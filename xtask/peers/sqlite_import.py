"""Parses an event log and commits it to an indexed SQLite table. Usage: sqlite_import.py LOG DATABASE"""

import json
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator


def records(lines: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    for line in lines:
        event = json.loads(line)
        identity = " ".join(event[field] for field in ("type", "id", "user", "post", "target") if field in event)
        yield identity, event["time"], line


def main(log: str, database: str) -> None:
    start = time.perf_counter()
    connection = sqlite3.connect(database)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("CREATE TABLE events (identity TEXT UNIQUE, time TEXT, line TEXT)")
    connection.execute("CREATE INDEX events_by_time ON events (time)")
    with connection, open(log, encoding="utf-8") as lines:
        connection.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?)", records(lines))
    connection.close()
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
