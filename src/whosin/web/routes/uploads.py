"""Verbs on uploaded photos, which are not kept."""

from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile

from whosin.api import analyzing, photos
from whosin.types import Hit, Match
from whosin.web.desk import AtDesk, answer

router = APIRouter(tags=["uploads"])


@router.post("/detect")
def detect(desk: AtDesk, photo: UploadFile, min_score: float | None = None) -> Response:
    """Answers as `whosin detect --json` does, without the path."""
    return answer(
        photos.detect(
            photo.file.read(), min_score=min_score, models=desk.models, detector=desk.detector
        )
    )


@router.post("/embed")
def embed(
    desk: AtDesk, photo: UploadFile, min_score: float | None = None, aligned: bool = False
) -> Response:
    """Answers as `whosin embed --json` does, without the path."""
    data = photo.file.read()
    return answer(
        photos.embed(
            data, min_score=min_score, aligned=aligned, models=desk.models, detector=desk.detector
        )
    )


@router.post("/analyze")
def analyze(
    desk: AtDesk, photo: UploadFile, min_score: float | None = None, aligned: bool = False
) -> Response:
    """Answers as `whosin analyze --json` does, without the path."""
    data = photo.file.read()
    return answer(
        analyzing.analyze(
            data, min_score=min_score, aligned=aligned, models=desk.models, detector=desk.detector
        )
    )


@router.post("/verify", response_model=Match)
def verify(
    desk: AtDesk,
    first: UploadFile,
    second: UploadFile,
    first_face: int | None = None,
    second_face: int | None = None,
    threshold: float | None = None,
    partial: bool = False,
    aligned: bool = False,
) -> Response:
    match = photos.verify(
        first.file.read(),
        second.file.read(),
        first_face=first_face,
        second_face=second_face,
        threshold=threshold,
        partial=partial,
        aligned=aligned,
        models=desk.models,
        detector=desk.detector,
    )
    return answer(match)


@router.post("/find", response_model=list[Hit])
def find(
    desk: AtDesk,
    photo: UploadFile,
    top: Annotated[int | None, Query(le=1000)] = None,
    threshold: float | None = None,
    faces: bool = False,
    partial: bool = False,
    aligned: bool = False,
) -> Response:
    data = photo.file.read()
    hits = desk.slow.find(
        data, top=top, threshold=threshold, faces=faces, partial=partial, aligned=aligned
    )
    return answer(hits)
