"""Covering faces in a photo or a video."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from whosin.api.library import Library, default_file
from whosin.api.photos import open_photo, reference_face
from whosin.errors import UsageError, VideoError
from whosin.library import concealing, naming
from whosin.library.concealing import Plan, Wish
from whosin.library.marks import Mark, marks_in
from whosin.media.kinds import is_photo
from whosin.media.output import new_file
from whosin.media.rewriting import CONTAINERS, Canvas, rewrite
from whosin.media.video import Video
from whosin.media.walk import existing_paths
from whosin.models.engine import Device
from whosin.models.pack import Models, Pack, load_pack
from whosin.paths import File, absolute
from whosin.pipeline.footage import FOR_PRIVACY, read_footage, read_still
from whosin.pipeline.reader import reader_for
from whosin.render.obscure import obscure
from whosin.tracking.covers import Scenery, merged
from whosin.types import BlurReport, Progress, Stretch

Who = int | File
"""A photo of a person, or their name or id in the library."""

_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".heic", ".avif", ".bmp")


def blur(
    source: File,
    target: File,
    *,
    only: Who | Sequence[Who] = (),
    except_: Who | Sequence[Who] = (),
    overwrite: bool = False,
    library: File | None = None,
    models: Models | None = None,
    detector: str | None = None,
    device: Device = "cpu",
    progress: Progress | None = None,
) -> BlurReport:
    """Write a copy with everyone's face covered, or `only` some, or all `except_` some.

    A face is covered when in doubt. Corrections in the library, if there is one, are obeyed.
    """
    (path,) = existing_paths(source)
    only, except_ = ([w] if isinstance(w, int | str | os.PathLike) else w for w in (only, except_))
    if only and except_:
        raise UsageError("Blur only some people, or all except some, but not both.")
    who = [_photo_or_key(one) for one in only or except_]
    inputs = [path, *(one for one in who if isinstance(one, Path))]
    with ExitStack() as stack:
        known = None
        if library or default_file().exists():
            known = stack.enter_context(
                Library(library, models=models, detector=detector, device=device, create=False)
            )
        pack = load_pack(known.models if known else models or "builtin", detector, device)
        wish = _wish(pack, known, who, is_only=bool(only))
        suffixes = _PHOTO_SUFFIXES if is_photo(path) else CONTAINERS
        draft = stack.enter_context(new_file(target, suffixes, inputs, overwrite=overwrite))
        if is_photo(path):
            plan = _blur_photo(pack, path, draft, wish, known)
        else:
            plan = _blur_video(pack, path, draft, wish, known, progress)
    return BlurReport(absolute(target), plan.covered, plan.spared, merged(plan.check))


def _photo_or_key(who: Who) -> Path | int | str:
    if isinstance(who, int):
        return who
    return existing_paths(who)[0] if isinstance(who, os.PathLike) or is_photo(Path(who)) else who


def _wish(
    pack: Pack, library: Library | None, who: Sequence[Path | int | str], is_only: bool
) -> Wish:
    faces, people = [np.empty((0, pack.embedder.dimensions), np.float32)], set()
    for one in who:
        if isinstance(one, Path):
            faces.append(reference_face(pack, one)[None])
            if library:
                with library.searching() as (_, finder):
                    people |= set(filter(None, [finder.person_like(faces[-1][0])]))
        elif library:
            with library.searching() as (sql, finder):
                people.add(person := naming.resolve(sql, one))
                faces.append(finder.template_of(person))
        else:
            raise UsageError(f"{one!r} is no photo, and there is no library to look a name up in.")
    return Wish("only" if is_only else "except", np.concatenate(faces), people)


def _marks(library: Library | None, picture: bytes) -> list[Mark]:
    if library is None:
        return []
    with library.searching() as (sql, _):
        return marks_in(sql, picture)


def _blur_photo(pack: Pack, path: Path, target: Path, wish: Wish, library: Library | None) -> Plan:
    photo = open_photo(path, bgr=False)
    marks, size = _marks(library, photo.content_hash()), (photo.width, photo.height)
    tracks = read_still(reader_for(pack), photo, FOR_PRIVACY)
    plan = concealing.plan(pack, tracks, Scenery(size, np.zeros(1), np.zeros(1)), wish, marks)
    pixels = photo.pixels().copy()
    obscure(pixels, plan.boxes / np.tile(size, 2))
    # TIFF's writer refuses a quality.
    options: dict[str, Any] = {} if target.suffix.lower().startswith(".tif") else {"quality": 95}
    Image.fromarray(pixels).save(target, icc_profile=photo.colour_profile, **options)
    return plan


def _blur_video(
    pack: Pack,
    path: Path,
    target: Path,
    wish: Wish,
    library: Library | None,
    progress: Progress | None,
) -> Plan:
    with Video(path) as video:
        footage = read_footage(reader_for(pack), video, FOR_PRIVACY, progress)
    if video.broke_off_at is not None:
        raise VideoError(f"{video.fault}, so nothing was written", path)
    size = footage.reel.width, footage.reel.height
    cuts = np.array([time for time, transition in footage.shots.items() if transition == "cut"])
    marks = _marks(library, video.content_hash())
    plan = concealing.plan(pack, footage.tracks, Scenery(size, footage.times, cuts), wish, marks)
    plan.check.extend(Stretch(time, time + 1, "the video is damaged") for time in video.damaged_at)

    def paint(canvas: Canvas) -> None:
        boxes = plan.boxes_in(canvas.frame.number - 1) / np.tile(size, 2)
        for plane in canvas.planes() if len(boxes) else []:
            obscure(plane, canvas.frame.screen.orientation.inverse.turn_boxes(boxes))

    with Video(path) as video:
        rewrite(video, target, paint, progress)
    return plan
