"""Checking a library, and copying it."""

import os
from pathlib import Path
from traceback import walk_tb

from whosin.api.library.base import Base
from whosin.errors import LibraryError, UsageError, WhosinError, system_fault
from whosin.library import checking
from whosin.library.checking import CheckReport
from whosin.media.output import new_file
from whosin.paths import File, absolute
from whosin.store import locations


class Keeping(Base):
    def __exit__(self, *ending: object) -> None:
        """A damaged picture or embedding fails far from the store, and in any way at all."""
        try:
            if _is_our_surprise(ending[1]):
                checking.refuse_damage(self._database, self._pack)
        finally:
            self.close()

    def check(self) -> CheckReport:
        """Read the whole library, report any damage, and rebuild whatever is derived."""
        report = checking.check(self._database, self._pack)
        if report.ok:
            self.settle()
        return report

    def backup(self, file: File, *, overwrite: bool = False) -> Path:
        """Copy the library, even while it is in use, to a file that opens as a library."""
        target = absolute(file)
        if target != self.file and os.path.exists(f"{target}-wal"):  # noqa: PTH110
            # SQLite would apply that log to the copy.
            raise UsageError(
                f"{target} is in use or was not closed; close it, or move it and its -wal away."
            )
        if damage := self._database.damage():
            raise self._database.damaged(damage[0])
        with self._database.reading() as sql:
            inputs = [Path(f"{self.file}{end}") for end in ("", "-wal", "-shm")]
            inputs += locations.known(sql)
        with new_file(target, None, inputs, overwrite=overwrite, private=True) as draft:
            try:
                self._database.copy_to(draft)
            except LibraryError as error:
                raise OSError(str(error.__cause__)) from error
        return target


def _is_our_surprise(error: object) -> bool:
    """Say whether a verb of the library raised it, and not on purpose."""
    if not isinstance(error, Exception) or isinstance(error, WhosinError) or system_fault(error):
        return False
    modules = (frame.f_globals.get("__package__") for frame, _ in walk_tb(error.__traceback__))
    return __package__ in modules
