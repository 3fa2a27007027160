"""Finds damage in a library."""

import re
import sqlite3
from collections.abc import Iterator
from sqlite3 import Connection

_MOST_REPORTED = 10
_FAULTS_OUTSIDE_THE_FILE = frozenset(
    [sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR]
    + [sqlite3.SQLITE_READONLY]
)
_IS_A_BOX = "x1 <= x2 AND y1 <= y2 AND max(abs(x1), abs(y1), abs(x2), abs(y2)) < 1e9"
_IS_A_TRAIL = "length(boxes) > 0 AND length(boxes) % 48 = 0"
# What SQLite's own types and keys do not say: a table, and what holds for each of its rows.
_RULES = [
    (
        "asset",
        "width > 0 AND height > 0 AND (taken IS NULL OR date(substr(taken, 1, 10)) NOT NULL)",
    ),
    ("reel", "start_time <= end_time AND rate GLOB '[1-9]*' AND rate NOT GLOB '*[^0-9/]*'"),
    ("location", "instr(path, x'00') = 0"),
    ("sighting", "start_time IS end_time OR start_time < end_time AND end_time - start_time < 1e9"),
    ("trail", _IS_A_TRAIL),
    ("erasure", f"boxes IS NULL OR {_IS_A_TRAIL}"),
    ("region", f"{_IS_A_BOX} AND coalesce(length(landmarks), 40) = 40"),
    ("body", f"{_IS_A_BOX} AND length(points) = 40"),
    ("person", "merged_into IS NOT id"),
    ("assignment", "evidence IN ('face', 'partial', 'body', 'track', 'user')"),
    ("setting", "name != 'models' OR json_valid(value) AND json_type(value) = 'text'"),
    ("clock", "deciding IS NULL"),
]


def damage(sql: Connection, blank: Connection) -> list[str]:
    """Say what is wrong with what cannot be computed again. `blank` is an empty library."""
    try:
        return (
            _broken_pages(sql)
            or [
                f"its {name} is missing or altered"
                for name, _ in sorted(_schema(blank) - _schema(sql))
            ]
            or list(_wrong_rows(sql))
        )[:_MOST_REPORTED]
    except Exception as error:
        if not may_be_damage(error):
            raise
        return [" ".join(str(error).split()) or "it cannot be read"]


def may_be_damage(error: Exception) -> bool:
    """A full disk, a busy library or a closed one is none."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    is_outside = isinstance(error, OSError | sqlite3.ProgrammingError)
    return not is_outside and code not in _FAULTS_OUTSIDE_THE_FILE


def _broken_pages(sql: Connection) -> list[str]:
    reports = sql.execute(f"PRAGMA integrity_check({_MOST_REPORTED})").fetchall()
    lines = (line for (report,) in reports for line in report.splitlines())
    return [line for line in lines if line != "ok" and not line.startswith("***")]


def _schema(sql: Connection) -> set[tuple[str, str]]:
    rows = sql.execute("SELECT type || ' ' || name, sql FROM sqlite_schema WHERE sql NOT NULL")
    return {(name, re.sub(r"--.*|\s", "", text)) for name, text in rows}


def _wrong_rows(sql: Connection) -> Iterator[str]:
    query = 'SELECT "table", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2'
    for table, parent, count in sql.execute(query).fetchall():
        yield f"the {parent} is missing for {count} of the rows of {table}"
    for table, rule in _RULES:
        query = f"SELECT count(*) FROM {table} WHERE NOT coalesce({rule}, 0)"
        if count := sql.execute(query).fetchone()[0]:
            yield f"{count} of the rows of {table} cannot be right"
    for table in ("clock", "derivation"):
        if sql.execute(f"SELECT count(*) FROM {table}").fetchone()[0] != 1:
            yield f"{table} does not have its one row"
    # Fetching decodes them, and so finds what is no text.
    for texts in ("name, born FROM person", "failure FROM location", "checksum FROM network"):
        sql.execute(f"SELECT {texts}").fetchall()
