"""Adding a folder: the only routes that see beyond the library's own files."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response

from whosin.media.walk import existing_paths, folders_in
from whosin.types import Failure
from whosin.web.desk import AtDesk, ScanState, answer

router = APIRouter(tags=["scanning"])


@router.post("/scan", response_model=ScanState)
def start_scan(
    desk: AtDesk,
    path: Annotated[str, Body()],
    exclude: Annotated[list[str] | None, Body()] = None,
    names: Annotated[bool, Body(description="Also import the names in XMP regions.")] = False,
) -> Response:
    """Returns at once; GET tells how far it is."""
    desk.start_scan(_typed(path), exclude or [], names)
    return answer(desk.scan_state)


@router.get("/scan", response_model=ScanState)
def scan_state(desk: AtDesk) -> Response:
    return answer(desk.scan_state)


@router.delete("/scan", status_code=204)
def stop_scan(desk: AtDesk) -> None:
    desk.stop_scan()


@router.get("/scan/folders")
def folders(path: str = "~") -> Response:
    """The folders in a folder, for choosing one to scan."""
    folder = _typed(path)
    return answer({"path": folder, "parent": folder.parent, "folders": folders_in(folder)})


@router.get("/failures", response_model=list[Failure])
def failures(desk: AtDesk) -> Response:
    return answer(desk.quick.failures())


def _typed(path: str) -> Path:
    # Windows' "Copy as path" adds quotes.
    return existing_paths(path.strip().strip('"'))[0]
