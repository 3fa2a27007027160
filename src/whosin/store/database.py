"""Opens a library file safely, and runs transactions on it."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from whosin.errors import LibraryError, WhosinError
from whosin.store import soundness

FORMAT = 3
_APPLICATION_ID = int.from_bytes(b"WHOS")
_WAIT_FOR_WRITER_SECONDS = 120
_NETWORK_FILE_SYSTEMS = frozenset(
    "afpfs afs ceph cifs davfs glusterfs lustre nfs nfs4 rclone smb3 smbfs sshfs webdav".split()
)


class Database:
    """One connection, which threads take turns on."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._lock = threading.RLock()
        if sqlite3.sqlite_version_info < (3, 37):
            raise LibraryError(
                f"A library needs SQLite 3.37 or later; this Python has {sqlite3.sqlite_version}."
            )
        if _is_on_a_share(file):
            raise LibraryError(
                f"{file} is on a network share, where a library can be corrupted; "
                "keep it on a local disk. The photos may stay on the share."
            )
        if file.is_dir():
            raise LibraryError(f"{file} is a folder, not a whosin library.")
        with self._explained():
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                # It holds faces and names, so other users of the machine are kept out.
                file.touch(mode=0o600)
            self._connection = sqlite3.connect(
                file, _WAIT_FOR_WRITER_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            with self._explained():
                self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def revision(self) -> tuple[int, int]:
        """Within a transaction: a value that changes when any process changes the library."""
        sql = self._connection
        return sql.execute("PRAGMA data_version").fetchone()[0], sql.total_changes

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._connection as sql:
            sql.execute("BEGIN")
            yield sql

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Commit all or nothing. Only a `durable` change is sure to outlast a power cut."""
        with self._lock, self._explained(), self._connection as sql:
            sql.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            sql.execute("BEGIN IMMEDIATE")
            yield sql

    def scrub(self) -> None:
        """Write the file anew, so that no deleted byte stays in it or in its log."""
        with self._lock, self._explained():
            sql = self._connection
            # The copy may be larger than memory.
            sql.execute("PRAGMA temp_store = FILE")
            sql.execute("VACUUM")
            sql.execute("PRAGMA temp_store = MEMORY")
            if sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program holds deleted data open")

    def damage(self) -> list[str]:
        """Read the whole file, and say what is wrong with it."""
        with self._lock, self._explained(), closing(sqlite3.connect(":memory:")) as blank:
            _upgrade(blank)
            return soundness.damage(self._connection, blank)

    def copy_to(self, empty_file: Path) -> None:
        """Write the library as it is at this moment, without holding up any other process."""
        with self._lock, self._explained():
            self._connection.execute("VACUUM INTO CAST(? AS TEXT)", [os.fsencode(empty_file)])

    def _prepare(self) -> None:
        sql = self._connection
        if self._is_blank():
            with self.writing():
                # Another process may have got here first.
                if self._is_blank():
                    sql.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    _upgrade(sql)
        if sql.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise LibraryError(f"{self.file} is not a whosin library.")
        if (found := _format_of(sql)) > FORMAT:
            raise LibraryError(
                f"{self.file} is from a newer whosin (format {found}; this one reads {FORMAT}); "
                "upgrade whosin to open it."
            )
        if found < FORMAT:
            with self.writing(durable=True):
                _upgrade(sql)
        self._keep_a_log()
        sql.execute("PRAGMA foreign_keys = ON")
        # On macOS a plain fsync leaves the data in the drive's cache.
        sql.execute("PRAGMA fullfsync = ON")
        sql.execute("PRAGMA temp_store = MEMORY")

    def _keep_a_log(self) -> None:
        """SQLite does not wait here if another process is making the same switch."""
        deadline = time.monotonic() + _WAIT_FOR_WRITER_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _is_blank(self) -> bool:
        # SQLite takes a file of one byte for an empty one.
        has_tables = self._connection.execute("SELECT 1 FROM sqlite_schema").fetchone()
        return not has_tables and self.file.stat().st_size == 0

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except WhosinError:
            raise
        except Exception as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            reason = getattr(error, "strerror", None) or str(error).rstrip(".")
            if code == sqlite3.SQLITE_IOERR:
                reason += "; the disk may be full or failing"
            if code == sqlite3.SQLITE_NOTADB:
                raise LibraryError(f"{self.file} is not a whosin library.") from error
            if code == sqlite3.SQLITE_CORRUPT:
                raise self.damaged(reason) from error
            # Damage that SQLite does not notice can surface as any error at all.
            if soundness.may_be_damage(error) and (found := self.damage()):
                raise self.damaged(found[0]) from error
            if isinstance(error, sqlite3.Error | OSError):
                raise LibraryError(f"The library {self.file} cannot be used: {reason}.") from error
            raise

    def damaged(self, how: str) -> LibraryError:
        return LibraryError(
            f"The library {self.file} is damaged ({how}); run `whosin check`, or restore a backup."
        )


def is_among(column: str, ids: Iterable[int] | None) -> str:
    """Return a condition on any number of ids, which parameters would limit. None allows all."""
    if ids is None:
        return f"{column} NOT NULL"
    return f"{column} IN ({', '.join(str(int(one)) for one in ids)})"


def network_id(sql: sqlite3.Connection, checksum: str) -> int:
    sql.execute("INSERT OR IGNORE INTO network (checksum) VALUES (?)", [checksum])
    return sql.execute("SELECT id FROM network WHERE checksum = ?", [checksum]).fetchone()[0]


def _format_of(sql: sqlite3.Connection) -> int:
    return sql.execute("PRAGMA user_version").fetchone()[0]


def _upgrade(sql: sqlite3.Connection) -> None:
    """Apply each format's changes in turn. A blank file has format 0."""
    for number in range(_format_of(sql) + 1, FORMAT + 1):
        script = Path(__file__).with_name(f"format-{number}.sql").read_text("utf-8")
        # `executescript` would commit first, and so give up the lock.
        statement = ""
        for line in script.splitlines(keepends=True):
            if sqlite3.complete_statement(statement := statement + line):
                sql.execute(statement)
                statement = ""
        sql.execute(f"PRAGMA user_version = {number}")


def _is_on_a_share(file: Path) -> bool:
    # Windows writes a long local path as \\?\C:
    if file.drive.startswith("\\\\") and not file.drive.endswith(":"):
        return True
    mounts = [m for m in psutil.disk_partitions(all=True) if file.is_relative_to(m.mountpoint)]
    if not mounts:
        return False
    # Of several mounts on one point, the last hides the rest.
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))
    kind = mount.fstype.lower().removeprefix("fuse.")
    return kind in _NETWORK_FILE_SYSTEMS or "remote" in mount.opts.split(",")
