"""Asking a library who is where."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from sqlite3 import Connection

from whosin.api.library.base import Base, path_or_id
from whosin.api.photos import all_faces, open_piece
from whosin.errors import UsageError
from whosin.library import browsing, correcting, naming, questions, upkeep
from whosin.library.browsing import Filter, Match
from whosin.library.finding import Finder
from whosin.library.naming import PersonKey
from whosin.media.photo import ImageLike
from whosin.paths import File, absolute
from whosin.render import canvas
from whosin.render.sheet import body_tile, contact_sheet
from whosin.store import bodies, locations, overview
from whosin.store import faces as stored_faces
from whosin.store import people as stored_people
from whosin.store.overview import Shelf
from whosin.store.sketches import Kind
from whosin.types import Appearance, Card, Hit, Media, Meeting, Person, Question, Scene


class Looking(Base):
    _finder: tuple[object, Finder] | None = None

    def people(self, *who: PersonKey, sheet: File | None = None) -> list[Person]:
        """Return everyone, or the people with these ids or names, the most seen first.

        A face that joins nobody is a person of its own. `sheet` also writes a contact sheet.
        """
        self.settle()
        with self._database.reading() as sql:
            people = stored_people.load(sql, [naming.resolve(sql, key) for key in who] or None)
            if sheet is not None and locations.asset_at(sql, absolute(sheet)):
                raise UsageError(f"{sheet} is one of the library's photos; choose another file.")
        if sheet is not None:
            shown = [person for person in people if who or not person.hidden]
            canvas.save(contact_sheet(shown, self.crop), Path(sheet))
        return people

    def person(self, who: PersonKey) -> Person:
        """Return one person as they stand, without waiting for any grouping."""
        with self._database.reading() as sql:
            return stored_people.load(sql, [naming.resolve(sql, who)])[0]

    def cards(self, shelf: Shelf = "regular", offset: int = 0, limit: int = 100) -> list[Card]:
        """Return a page of people at a glance, the most seen first, however large the library."""
        with self._database.reading() as sql:
            return overview.shelf(sql, shelf, offset, limit)

    def names(self) -> dict[int, str]:
        with self._database.reading() as sql:
            return stored_people.names(sql)

    def together(self, *who: PersonKey) -> list[Meeting]:
        """Return the photos and the stretches of video that show all of these people."""
        people = self.people(*who)
        if len(who) < 2 or len(people) < 2:
            raise UsageError("Being seen together takes two or more people.")
        return browsing.meetings(people)

    def photos(
        self,
        *who: PersonKey,
        match: Match = "all",
        since: date | str | None = None,
        until: date | str | None = None,
        folder: str | Path | None = None,
    ) -> list[Media]:
        """Return the photos and videos with `all`, `any` or `only` these people, the latest first.

        A date may be a year or a month; both ends count.
        """
        self.settle()
        with self._database.reading() as sql:
            people = [naming.resolve(sql, key) for key in who]
            return browsing.media(sql, people, Filter(match, since, until, folder))

    def media(self, file: File | int) -> Media:
        """Return a scanned photo or video, by its path or its id."""
        with self._database.reading() as sql:
            return browsing.one(sql, correcting.scanned_asset(sql, path_or_id(file)))

    def appearance(self, appearance: int) -> Appearance:
        with self._database.reading() as sql:
            for (seen,) in stored_people.appearances(sql, "sighting.id", [appearance]).values():
                return seen
        raise UsageError(f"The library has no appearance {appearance}.")

    def scene(self, file: File | int) -> Scene:
        """Return a scanned photo or video with everyone in it."""
        with self._database.reading() as sql:
            return browsing.scene(sql, correcting.scanned_asset(sql, path_or_id(file)))

    def questions(self, count: int = 20) -> list[Question]:
        """Return the questions whose answers would put the most faces right, the best first."""
        self.settle()
        with self._database.reading() as sql:
            return questions.questions(sql, self._pack, count)

    def find(
        self,
        image: ImageLike,
        *,
        top: int | None = None,
        threshold: float | None = None,
        faces: bool = False,
        partial: bool = False,
        aligned: bool = False,
        bgr: bool = False,
    ) -> list[Hit]:
        """Say who each face in a photo is: its `top` matches, or one hit with no person.

        `faces` ranks appearances (the best 20 by default) in place of people (the best one).
        With `partial`, the image is a piece of one face.
        """
        if top is not None and top < 1:
            raise UsageError(f"top must be 1 or more, not {top}.")
        if partial and aligned:
            raise UsageError("A piece of a face cannot be aligned; give partial or aligned.")
        probes = (
            open_piece(self._pack, image, bgr)
            if partial
            else all_faces(self._pack, image, aligned=aligned, bgr=bgr)
        )
        with self.searching("faces" if faces else "people") as (_, finder):
            if faces:
                return finder.faces_like(probes, top or 20, threshold)
            return finder.people_like(probes, top or 1, threshold)

    def crop(self, appearance: Appearance | int) -> bytes | None:
        """Return the stored picture of a face or a body, as JPEG. A tag has none."""
        key = appearance if isinstance(appearance, int) else appearance.id
        with self._database.reading() as sql:
            body = bodies.crop_of_sighting(sql, key)
            return body_tile(*body) if body else stored_faces.crop_of_sighting(sql, key)

    @contextmanager
    def searching(self, kind: Kind = "people") -> Iterator[tuple[Connection, Finder]]:
        """Lend whosin's other verbs one consistent view. It is not a public interface."""
        self.settle()
        upkeep.load_index(self._database, self._catalogue, kind)
        with self._database.reading() as sql:
            revision = self._database.revision()
            if self._finder is None or self._finder[0] != revision:
                self._finder = revision, Finder(sql, self._catalogue)
            yield sql, self._finder[1]
