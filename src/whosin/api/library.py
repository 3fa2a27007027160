"""The library: one file that remembers photos, videos, faces, people and the user's decisions."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Self

import platformdirs

from whosin.api.photos import embed
from whosin.errors import UsageError
from whosin.formats.timecode import seconds_of
from whosin.library import correcting, enrolling, exporting, naming, scanning, upkeep
from whosin.library.finding import Finder
from whosin.library.naming import PersonKey
from whosin.media.output import new_file
from whosin.media.photo import ImageLike
from whosin.media.walk import Paths, existing_paths, photos_by_folder
from whosin.models.pack import Models, load_pack
from whosin.render import canvas
from whosin.render.sheet import contact_sheet
from whosin.store import faces as stored_faces
from whosin.store import locations
from whosin.store import people as stored_people
from whosin.store.database import Database
from whosin.types import Appearance, Failure, Hit, Meeting, Person, Progress, ScanReport


def default_file() -> Path:
    folder = platformdirs.user_data_path("whosin", appauthor=False)
    return Path(os.environ.get("WHOSIN_LIBRARY") or folder / "library.whosin").expanduser()


class Library:
    """A collection of photos and videos, and the people in them. Threads may share one.

    `file` defaults to `WHOSIN_LIBRARY`, or else to the platform's data folder. A missing file is
    made, unless `create` is false.
    """

    def __init__(
        self,
        file: str | os.PathLike[str] | None = None,
        *,
        models: Models = "builtin",
        create: bool = True,
    ) -> None:
        self.file = _absolute(file or default_file())
        if not (create or self.file.exists()):
            raise UsageError(f"There is no library at {self.file}; `scan` makes one.")
        self._pack = load_pack(models)
        self._database = Database(self.file)
        self._finder: tuple[object, Finder] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def scan(
        self,
        *paths: Paths,
        exclude: str | Sequence[str] = (),
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> ScanReport:
        """Read the new and changed files under `paths`, and sort their faces into people.

        `exclude` takes names, paths and shell patterns. `workers` defaults to one per core.
        """
        roots = [root for group in paths for root in existing_paths(group)]
        patterns = [exclude] if isinstance(exclude, str) else exclude
        tally = scanning.scan(self._database, self._pack, roots, patterns, progress, workers)
        self._settle()
        return self._report(tally)

    def import_folder(
        self, folder: str | os.PathLike[str], *, progress: Progress | None = None
    ) -> ScanReport:
        """Enrol known people from `folder`, which holds a folder of photos named for each."""
        photos = photos_by_folder(existing_paths(folder)[0])
        paths = [path for group in photos.values() for path in group]
        tally = scanning.scan(self._database, self._pack, paths, (), progress, None)
        upkeep.renew_embeddings(self._database, self._pack)
        with self._database.writing(durable=True) as sql:
            enrolled, unusable = enrolling.enrol_all(sql, self._pack, photos)
        tally.failures += unusable
        self._settle(*enrolled)
        return self._report(tally)

    def people(self, *who: PersonKey, sheet: str | os.PathLike[str] | None = None) -> list[Person]:
        """Return everyone, or the people with these ids or names, the most seen first.

        A face that joins nobody is a person of its own. `sheet` also writes a contact sheet.
        """
        self._settle()
        with self._database.reading() as sql:
            people = stored_people.load(sql, [naming.resolve(sql, key) for key in who] or None)
            if sheet is not None and Path(sheet).resolve() in locations.known(sql):
                raise UsageError(f"{sheet} is one of the library's photos; choose another file.")
        if sheet is not None:
            canvas.save(contact_sheet(people, self.crop), Path(sheet))
        return people

    def name(self, person: PersonKey, name: str) -> Person:
        """Name a person. If someone already has that name, the two become one."""
        with self._database.writing(durable=True) as sql:
            named = naming.name(sql, person, name)
        return self.people(named)[0]

    def merge(self, *people: PersonKey, into: PersonKey | None = None) -> Person:
        """Make several people one: `into`, or else the named one, or else the first."""
        with self._database.writing(durable=True) as sql:
            merged = naming.merge(sql, people, into)
        return self.people(merged)[0]

    def together(self, *who: PersonKey) -> list[Meeting]:
        """Return the photos and the stretches of video that show all of these people."""
        people = self.people(*who)
        if len(who) < 2 or len(people) < 2:
            raise UsageError("Being seen together takes two or more people.")
        return exporting.meetings(people)

    def assign(self, *appearances: int, to: PersonKey) -> Person:
        """Say who these appearances are. A new name makes a new person."""
        with self._database.writing(durable=True) as sql:
            person = correcting.assign(sql, appearances, to)
        self._settle(person)
        return self.people(person)[0]

    def split(self, appearance: int, at: float | str) -> list[Appearance]:
        """Cut a track in two at a time. Both parts keep their person, until one is assigned."""
        with self._database.writing(durable=True) as sql:
            person, parts = correcting.split(sql, appearance, seconds_of(at))
        seen = (seen for seen in self.people(person)[0].appearances if seen.id in parts)
        return sorted(seen, key=lambda seen: seen.id)

    def tag(
        self,
        file: str | os.PathLike[str],
        person: PersonKey,
        box: Sequence[float],
        *,
        start: float | str | None = None,
        end: float | str | None = None,
    ) -> Person:
        """Put a person in a box of a scanned file; in a video, from `start` to `end`.

        A tag is listed, exported and blurred like any appearance, but is no example of a face.
        """
        span = [None if time is None else seconds_of(time) for time in (start, end)]
        with self._database.writing(durable=True) as sql:
            tagged = correcting.tag(sql, _absolute(file), person, box, *span)
        return self.people(tagged)[0]

    def find(
        self,
        image: ImageLike,
        *,
        top: int | None = None,
        threshold: float | None = None,
        faces: bool = False,
        aligned: bool = False,
        bgr: bool = False,
    ) -> list[Hit]:
        """Say who each face in a photo is: its `top` matches, or one hit with no person.

        `faces` ranks stored faces (the best 20 by default) in place of people (the best one).
        """
        if top is not None and top < 1:
            raise UsageError(f"top must be 1 or more, not {top}.")
        probes = embed(image, aligned=aligned, bgr=bgr, models=self._pack.folder)
        with self.searching() as (sql, finder):
            if faces:
                return finder.faces_like(sql, probes, top or 20, threshold)
            return finder.people_like(probes, top or 1, threshold)

    def export(
        self,
        file: str | os.PathLike[str],
        *who: PersonKey,
        video: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
    ) -> int:
        """Write appearances as .csv, or one video's as .vtt, .srt or .edl. Return how many."""
        people = self.people(*who)
        with self._database.reading() as sql:
            inputs = [self.file, *locations.known(sql)]
            with new_file(file, exporting.SUFFIXES, inputs, overwrite=overwrite) as draft:
                return exporting.export(
                    sql, people, draft, None if video is None else _absolute(video)
                )

    def failures(self) -> list[Failure]:
        """Return the files that could not be read, each with its reason."""
        with self._database.reading() as sql:
            return locations.failures(sql)

    def crop(self, appearance: Appearance) -> bytes | None:
        """Return the stored picture of a face, as JPEG. A tag has none."""
        with self._database.reading() as sql:
            return stored_faces.crop_of_sighting(sql, appearance.id)

    @contextmanager
    def searching(self) -> Iterator[tuple[Connection, Finder]]:
        """Lend whosin's other verbs one consistent view. It is not a public interface."""
        self._settle()
        with self._database.reading() as sql:
            revision = self._database.revision()
            if self._finder is None or self._finder[0] != revision:
                self._finder = revision, Finder(sql, self._pack)
            yield sql, self._finder[1]

    def _settle(self, *changed: int) -> None:
        upkeep.settle(self._database, self._pack, changed)

    def _report(self, tally: scanning.Tally) -> ScanReport:
        with self._database.reading() as sql:
            faces, people = stored_people.totals(sql)
        counts = (tally.counts[kind] for kind in ("scanned", "unchanged", "skipped"))
        scanned, unchanged, skipped = counts
        failures = tuple(tally.failures)
        return ScanReport(scanned, unchanged, skipped, len(failures), faces, people, failures)


def _absolute(file: str | os.PathLike[str]) -> Path:
    return Path(file).expanduser().resolve()
