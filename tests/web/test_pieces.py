import json

from PIL import Image

import whosin
from tests.support import BIDEN, PORTRAIT, SPEECH, encoded


def test_a_piece_is_searched_for_as_in_python(server, library):
    library.scan(SPEECH, BIDEN)
    left, top, right, bottom = whosin.detect(PORTRAIT)[0].box
    piece = encoded(Image.open(PORTRAIT).crop((left, top, 0.4 * left + 0.6 * right, bottom)), "PNG")
    hits = server.post("/api/find?partial=true", files={"photo": piece}).json()
    assert hits == json.loads(whosin.to_json(library.find(piece, partial=True)))
    assert (hits[0]["person"] is not None, hits[0]["evidence"]) == (True, "partial")
    files = {"first": SPEECH.read_bytes(), "second": encoded(Image.new("L", (50, 50)), "PNG")}
    match = server.post("/api/verify?partial=true", files=files).json()
    assert (match["same"], match["reason"]) == (None, "the piece is blank")
