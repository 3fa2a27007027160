"""Names and photos, into a library and out of it."""

import filecmp
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from whosin.api.batch import list_photos
from whosin.api.library.base import path_or_id
from whosin.api.library.deciding import deciding
from whosin.api.library.looking import Looking
from whosin.errors import UsageError
from whosin.formats.xmp import Regions
from whosin.library import browsing, enrolling, exporting, scanning, sidecars
from whosin.library.naming import PersonKey
from whosin.media.output import new_file
from whosin.media.walk import existing_paths, photos_by_folder
from whosin.paths import File, absolute
from whosin.pipeline.records import unreadable
from whosin.store import locations
from whosin.types import ExportReport, Failure, Media, Progress, ScanReport


class Exchanging(Looking):
    def import_names(
        self,
        path: File,
        *,
        source: Literal["regions", "folders"] | None = None,
        exclude: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> ScanReport:
        """Scan photos and take names from their XMP regions, or from a folder per person.

        By default, folders give the names unless a region names someone else than its folder.
        """
        (root,) = existing_paths(path)
        photos, failures = list_photos(root, exclude)
        tags = {} if source == "folders" else {p: sidecars.regions_of(p) for p in photos}
        regions = {photo: found for photo, found in tags.items() if isinstance(found, Regions)}
        if source is None and root.is_dir():
            is_tagged = any(photo.parent.name not in r.names for photo, r in regions.items())
            source = "regions" if is_tagged else "folders"
        folders, wanted = photos_by_folder(root) if source == "folders" else {}, set(photos)
        folders = {name: [p for p in own if p in wanted] for name, own in folders.items()}
        paths = [photo for own in folders.values() for photo in own] or photos
        tally = scanning.scan(self._database, self._pack, paths, (), progress, None)
        tally.failures += failures + [tag for tag in tags.values() if isinstance(tag, Failure)]
        self.settle()
        with deciding(self._database, "import") as sql:
            for photo, found in regions.items():
                try:
                    enrolling.enrol_regions(sql, self._pack, photo, found)
                except UsageError as error:
                    tally.failures.append(Failure(photo, str(error)))
            untagged = {name: [p for p in own if p not in regions] for name, own in folders.items()}
            tally.failures += enrolling.enrol_all(sql, self._pack, untagged)
        return self._report(tally)

    def export(
        self,
        file: File,
        *who: PersonKey,
        video: File | int | None = None,
        photos: Sequence[Media] | None = None,
        overwrite: bool = False,
    ) -> ExportReport:
        """Write appearances as .csv, .json or .npz, or one video's as .vtt, .srt or .edl."""
        people = [person for person in self.people(*who) if who or not person.hidden]
        if photos is not None:
            people = browsing.within(people, {media.id for media in photos})
        with self._database.reading() as sql:
            inputs = [self.file, *locations.known(sql)]
            with new_file(file, exporting.SUFFIXES, inputs, overwrite=overwrite) as draft:
                chosen = None if video is None else path_or_id(video)
                return ExportReport(exporting.export(sql, self._pack, people, draft, chosen))

    def export_sidecars(
        self, folder: File | None, photos: Sequence[Media] | None = None
    ) -> ExportReport:
        """Write confirmed names as XMP under `folder`, or with None beside the photos."""
        photos = self.photos() if photos is None else photos
        targets = self.sidecar_paths(absolute(folder) if folder else None, photos)
        written, failures = 0, []
        for media, content in self.sidecars(photos, targets):
            if isinstance(content, Failure):
                failures.append(content)
                continue
            try:
                with new_file(targets[media], [".xmp"], [], overwrite=True) as draft:
                    draft.write_bytes(content)
                written += 1
            except UsageError as error:
                failures.append(Failure(media.path, str(error)))
        return ExportReport(written, tuple(failures))

    def sidecar_paths(self, folder: Path | None, photos: Sequence[Media]) -> dict[Media, Path]:
        """Say where `export_sidecars` writes."""
        # Placed among all files, so that a filter does not move them from one export to the next.
        places = {media.id: place for media, place in mirrored(self.photos()).items()}
        return {
            media: Path(f"{folder / places[media.id] if folder else media.path}.xmp")
            for media in photos
        }

    def sidecars(
        self, photos: Sequence[Media], earlier: dict[Media, Path] | None = None
    ) -> Iterator[tuple[Media, bytes | Failure]]:
        """Yield what `export_sidecars` writes."""
        people = self.people()
        with self._database.reading() as sql:
            yield from sidecars.sidecars(sql, people, photos, earlier or {})

    def export_copies(self, folder: File, photos: Sequence[Media]) -> ExportReport:
        """Copy files under `folder`, in their own folders. No other file is replaced."""
        written, failures = 0, []
        for media, place in mirrored(photos).items():
            target = absolute(folder) / place
            try:
                if not (target.exists() and filecmp.cmp(media.path, target)):
                    with new_file(target, None, [], overwrite=False) as draft:
                        shutil.copy2(media.path, draft)
                    written += 1
            except UsageError as error:
                failures.append(Failure(media.path, str(error)))
            except OSError as error:
                failures.append(Failure(media.path, unreadable(error)))
        return ExportReport(written, tuple(failures))


def mirrored(photos: Sequence[Media]) -> dict[Media, Path]:
    """Return each file's path below the folder that they all share."""
    parents = [media.path.parent.parts for media in photos]
    shared = len(os.path.commonprefix(parents))  # noqa: RUF071  (these are tuples of folders)
    # On Windows, files on several drives share nothing; the drive becomes a folder.
    parts = ([media.path.drive.strip(":\\"), *media.path.parts[1:]] for media in photos)
    return {media: Path(*own[shared:]) for media, own in zip(photos, parts, strict=True)}
