"""A copy of a photo that is fit to be shared."""

import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response

from whosin.api.blurring import blur
from whosin.errors import UsageError
from whosin.web.desk import AtDesk
from whosin.web.routes.files import Id

router = APIRouter(tags=["files"])


@router.get("/media/{media}/blurred", response_class=Response)
def blurred(
    desk: AtDesk,
    media: Id,
    spared: Annotated[list[Id] | None, Query(alias="except", description="People's ids.")] = None,
) -> Response:
    """A JPEG of a photo with everyone's face covered, `except` these people's."""
    found = desk.quick.media(media)
    if found.is_video:
        raise UsageError("A video takes too long for a request; use `whosin blur`.")
    with tempfile.TemporaryDirectory() as folder:
        blur(
            found.path,
            copy := Path(folder, "blurred.jpg"),
            except_=spared or (),
            library=desk.quick.file,
            models=desk.models,
            detector=desk.detector,
        )
        return Response(copy.read_bytes(), media_type="image/jpeg")
