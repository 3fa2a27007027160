"""Photos, videos and exports. A file is served by its id, never by a path."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal
from zipfile import ZipFile

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import Field

from whosin.api.library.exchanging import mirrored
from whosin.api.previews import face_picture, preview
from whosin.library.browsing import Match
from whosin.types import Failure, Media
from whosin.web.desk import AtDesk, answer
from whosin.web.routes.people import Limit, Offset, Who

router = APIRouter(tags=["files"])

Id = Annotated[int, Field(ge=0, lt=2**63)]
_CHUNK_BYTES = 1 << 20


def _chosen(
    desk: AtDesk,
    who: Who = None,
    match: Match = "all",
    since: str | None = None,
    until: str | None = None,
    folder: str | None = None,
) -> list[Media]:
    return desk.slow.photos(*who or (), match=match, since=since, until=until, folder=folder)


Chosen = Annotated[list[Media], Depends(_chosen)]


@router.get("/photos")
def photos(chosen: Chosen, offset: Offset = 0, limit: Limit = 200) -> Response:
    """A page of the photos and videos that pass a filter, with their `total`."""
    return answer({"total": len(chosen), "photos": chosen[offset : offset + limit]})


@router.get("/photos.zip", response_class=StreamingResponse)
def download(chosen: Chosen) -> Response:
    """The originals that pass a filter. Those that are offline are left out."""
    files = ((name, _chunks(m.path)) for m, name in mirrored(chosen).items() if m.path.is_file())
    return _zipped(files, "photos.zip")


@router.get("/sidecars.zip", response_class=StreamingResponse)
def sidecars(desk: AtDesk, chosen: Chosen) -> Response:
    """Confirmed names as XMP, for the photos that pass a filter."""
    places, made = desk.slow.sidecar_paths(Path(), chosen), list(desk.slow.sidecars(chosen))
    files = [(places[m], [c]) for m, c in made if not isinstance(c, Failure)]
    if failures := [f"{c.path}: {c.reason}\n" for _, c in made if isinstance(c, Failure)]:
        files.append((Path("failures.txt"), [line.encode(errors="replace") for line in failures]))
    return _zipped(files, "sidecars.zip")


@router.get("/export", response_class=Response)
def export(
    desk: AtDesk,
    form: Annotated[Literal["csv", "json", "npz", "vtt", "srt", "edl"], Query(alias="format")],
    who: Who = None,
    video: Id | None = None,
) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        desk.slow.export(file := Path(folder, f"people.{form}"), *who or (), video=video)
        return Response(file.read_bytes(), 200, _attached(file.name), "application/octet-stream")


@router.get("/media/{media}")
def scene(desk: AtDesk, media: Id) -> Response:
    """A photo or a video, with everyone in it."""
    return answer(desk.quick.scene(media))


@router.get("/media/{media}/picture", response_class=Response)
def picture(
    desk: AtDesk,
    media: Id,
    side: Annotated[int, Query(ge=16, le=4096)] = 2048,
    time: Annotated[float, Query(ge=0, lt=10**7)] = 0,
) -> Response:
    """An upright JPEG of any photo, or of a video's frame."""
    return Response(preview(desk.quick.media(media), side, time), media_type="image/jpeg")


@router.get("/media/{media}/original", response_class=FileResponse)
def original(desk: AtDesk, media: Id) -> Response:
    found = desk.quick.media(media)
    if not found.path.is_file():
        raise HTTPException(404, "The file is offline.")
    name = found.path.name.encode(errors="replace").decode()
    # Never a type that a browser would run, whatever the file is called. Players go by content.
    kind = "video/mp4" if found.is_video else "application/octet-stream"
    return FileResponse(found.path, media_type=kind, filename=name)


@router.get("/faces/{appearance}", response_class=Response)
def face(desk: AtDesk, appearance: Id) -> Response:
    return Response(face_picture(desk.quick, appearance), media_type="image/jpeg")


class _Outbox(list[bytes]):
    """What `ZipFile` needs of a stream that cannot seek."""

    def write(self, data: bytes) -> int:
        self.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        pass

    def drained(self) -> bytes:
        data, self[:] = b"".join(self), []
        return data


def _zipped(files: Iterable[tuple[Path, Iterable[bytes]]], name: str) -> Response:
    def archive() -> Iterator[bytes]:
        outbox = _Outbox()
        with ZipFile(outbox, "w") as writer:  # type: ignore[call-overload]
            for place, chunks in files:
                entry = place.as_posix().encode(errors="replace").decode()
                with writer.open(entry, "w", force_zip64=True) as member:
                    for chunk in chunks:
                        member.write(chunk)
                        yield outbox.drained()
        yield outbox.drained()

    return StreamingResponse(archive(), 200, _attached(name), "application/zip")


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from iter(lambda: stream.read(_CHUNK_BYTES), b"")


def _attached(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
