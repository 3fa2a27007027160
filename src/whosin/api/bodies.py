"""People in a photo, from whichever side they are seen."""

from whosin.api.photos import open_photo
from whosin.media.photo import ImageLike
from whosin.models.engine import Device
from whosin.models.pack import Models, load_pack
from whosin.pipeline.bodies import body_reader_for, with_faces
from whosin.pipeline.reader import reader_for
from whosin.types import Bodies


def detect_people(
    image: ImageLike,
    *,
    min_score: float | None = None,
    bgr: bool = False,
    models: Models = "builtin",
    detector: str | None = None,
    device: Device = "cpu",
) -> Bodies:
    """Return the people in an image, best first, each with their head and any face that shows."""
    pack, photo = load_pack(models, detector, device), open_photo(image, bgr)
    found = body_reader_for(pack).detect(photo, min_score)
    return with_faces(found, reader_for(pack).detect(photo))
