"""Brings a library level with the files on disk."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from whosin.library.filing import file_record
from whosin.library.surveying import Survey, Tally
from whosin.media.sifting import passed_over
from whosin.media.walk import walk
from whosin.models.pack import Pack
from whosin.pipeline.records import CRASHED, FailureRecord, read_file
from whosin.pipeline.workers import in_parallel, workers_for
from whosin.store.database import Database
from whosin.types import Failure, Progress


def scan(
    database: Database,
    pack: Pack,
    roots: Sequence[Path],
    exclude: Sequence[str],
    progress: Progress | None,
    workers: int | None,
    *,
    on_cluster: bool = False,
) -> Tally:
    """Read what is new or changed. Each file is committed alone, to outlast an interruption."""
    survey = Survey(database, pack, roots)
    files = list(walk(roots, exclude, survey.note_unreadable))
    skipped = passed_over(files, named=roots)
    survey.tally.counts["skipped"] += len(skipped)
    for path in files:
        if path not in skipped:
            survey.examine(path)
    survey.note_absences()
    tally, paths = survey.tally, list(survey.to_read)
    if on_cluster:
        from whosin.pipeline.cluster import read_on_cluster

        reading = read_on_cluster(pack, paths)
    else:
        photos, videos = survey.kinds["photo"], survey.kinds["video"]
        workers = workers or workers_for(photos, videos, on_gpu=pack.engine == "gpu")
        read, crashed = partial(read_file, pack), FailureRecord(CRASHED)
        reading = in_parallel(read, paths, lambda _: crashed, workers)
    with closing(reading) as records:
        if progress:
            progress(0, len(paths))
        for done, (path, record) in enumerate(zip(paths, records, strict=True), 1):
            with database.writing() as sql:
                file_record(sql, pack, path, survey.to_read[path], record)
            if record.fault:
                tally.failures.append(Failure(path, record.fault))
            else:
                tally.counts["scanned"] += 1
            if progress:
                progress(done, len(paths))
    return tally
