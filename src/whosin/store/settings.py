"""Choices that a library remembers."""

from sqlite3 import Connection


def get(sql: Connection, name: str) -> str | None:
    rows = sql.execute("SELECT value FROM setting WHERE name = ?", [name])
    return next((value for (value,) in rows), None)


def put(sql: Connection, name: str, value: str) -> None:
    sql.execute("REPLACE INTO setting VALUES (?, ?)", [name, value])
