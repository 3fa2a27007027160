"""Telling a library who is who. Each call is one decision, which `undo` takes back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from sqlite3 import Connection

from whosin.api.library.base import path_or_id
from whosin.api.library.looking import Looking
from whosin.errors import UsageError
from whosin.formats.timecode import seconds_of
from whosin.library import correcting, naming
from whosin.library.catalogue import Catalogue
from whosin.library.naming import PersonKey
from whosin.paths import File, absolute
from whosin.store import decisions, erasures, locations, overview
from whosin.store.database import Database
from whosin.types import Appearance, Person


@contextmanager
def deciding(database: Database, kind: decisions.Kind) -> Iterator[Connection]:
    with database.writing(durable=True) as sql:
        with decisions.making(sql, kind):
            yield sql
        overview.recount(sql)


class Deciding(Looking):
    def name(self, person: PersonKey, name: str) -> Person:
        """Name a person. If someone already has that name, the two become one."""
        with deciding(self._database, "name") as sql:
            named = naming.name(sql, person, name)
        return self._after_deciding(named)

    def merge(self, *people: PersonKey, into: PersonKey | None = None) -> Person:
        """Make several people one: `into`, or else the named one, or else the first."""
        with deciding(self._database, "merge") as sql:
            merged = naming.merge(sql, people, into)
        return self._after_deciding(merged)

    def hide(self, *people: PersonKey, show: bool = False) -> None:
        """Keep people out of the lists, or with `show` bring them back."""
        with deciding(self._database, "hide") as sql:
            for person in people:
                naming.hide(sql, person, not show)

    def born(self, person: PersonKey, date: date | str | None) -> Person:
        """Keep a person out of photos taken before a date, except where you assign them."""
        with deciding(self._database, "born") as sql:
            dated = naming.set_born(sql, person, date)
        return self._after_deciding(dated)

    def assign(self, *appearances: int, to: PersonKey | None = None) -> Person:
        """Say who these appearances are. A new name, or none, makes a new person.

        If their person turns out to have been two, the faces that go with them follow.
        """
        with deciding(self._database, "assign") as sql:
            person = correcting.assign(sql, self._pack, appearances, to)
        return self._after_deciding(person)

    def reject(
        self, *appearances: int, person: PersonKey | None = None, not_a_face: bool = False
    ) -> None:
        """Say for good that these are not their present person, not `person`, or no faces."""
        with deciding(self._database, "reject") as sql:
            if not_a_face:
                correcting.dismiss(sql, appearances)
            else:
                correcting.reject(sql, self._pack, appearances, person)

    def split(self, *appearances: int, at: float | str | None = None) -> list[Appearance]:
        """Part appearances from their person, as a new one. With `at`, cut one track in two.

        Return the new person's appearances, or the two parts, which both keep their person.
        """
        if at is None:
            return list(self.assign(*appearances).appearances)
        if len(appearances) != 1:
            raise UsageError("Give one track to split at a time.")
        with deciding(self._database, "split") as sql:
            person, parts = correcting.split(sql, appearances[0], seconds_of(at))
        seen = (seen for seen in self.person(person).appearances if seen.id in parts)
        return sorted(seen, key=lambda seen: seen.id)

    def tag(
        self,
        file: File | int,
        person: PersonKey,
        box: Sequence[float] | None = None,
        *,
        start: float | str | None = None,
        end: float | str | None = None,
    ) -> Person:
        """Put a person in a box of a scanned file; in a video, from `start` to `end`.

        With no box, they are somewhere in the photo.
        A tag is listed, exported and blurred like any appearance, but is no example of a face.
        """
        span = [None if time is None else seconds_of(time) for time in (start, end)]
        with deciding(self._database, "tag") as sql:
            tagged = correcting.tag(sql, self._pack, path_or_id(file), person, box, *span)
        return self._after_deciding(tagged)

    def undo(self) -> str:
        """Take the last decision back, and return its kind."""
        with self._database.writing(durable=True) as sql:
            if (kind := decisions.undo(sql)) is None:
                raise UsageError("There is nothing to undo.")
            overview.recount(sql)
        return kind

    def forget(self, person: PersonKey | None = None, *, path: File | None = None) -> int:
        """Delete a person, or all that is in a file or a folder, and return how many appearances.

        It cannot be undone, nor can any earlier decision afterwards. The originals stay.
        """
        self.settle()
        with self._database.writing(durable=True) as sql:
            if person is not None and path is None:
                count = erasures.erase_person(sql, naming.resolve(sql, person))
            elif person is None and path:
                within = locations.under(sql, absolute(path))
                if not within:
                    raise UsageError(f"The library has no file in {path}.")
                locations.delete(sql, within)
                count = erasures.erase_assets(sql, {f.asset for f in within.values() if f.asset})
            else:
                raise UsageError("Say what to forget: a person, or a path.")
            overview.recount(sql)
        self._finder, self._catalogue = None, Catalogue(self._pack)
        self._database.scrub()
        return count

    def _after_deciding(self, person: int) -> Person:
        return self.person(person)
