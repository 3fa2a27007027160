"""The verdict on one face and another, or a piece of another."""

from dataclasses import replace

import numpy as np

from whosin.identity import handicaps
from whosin.identity.standing import Standing, standings
from whosin.models.pack import Pack
from whosin.pipeline.piece import NoPiece, Piece
from whosin.types import Faces, Match, evidence_of

_ALIKE_IF_POOR = 0.75


def with_face(pack: Pack, first: Faces, second: Faces, threshold: float | None) -> Match:
    """Each holds one embedded face, or none."""
    boxes = first[0].box if first else None, second[0].box if second else None
    reason = obstacle(pack, first, "first") or obstacle(pack, second, "second")
    if not (first and second):
        return Match(None, None, _least(pack, threshold, 0), None, boxes, reason)
    similarity = float(np.clip(first.features()[0][0] @ second.features()[0][0], -1, 1))
    shares = np.append(first.shares, second.shares)
    least = _least(pack, threshold, handicaps.rises(*handicaps.of_faces(pack.thresholds, shares)))
    match = Match(similarity >= least, similarity, least, evidence_of(*shares), boxes)
    best = max(_standing(pack, first), _standing(pack, second))
    return _unless(reason or _doubt(pack, match, best, threshold is None), match)


def with_piece(
    pack: Pack, face: Faces, crops: np.ndarray, piece: Piece | NoPiece, threshold: float | None
) -> Match:
    boxes, reason = (face[0].box if face else None, piece.box), obstacle(pack, face, "first")
    if isinstance(piece, NoPiece):
        return Match(None, None, _least(pack, threshold, 0), None, boxes, reason or piece.reason)
    if not face:
        return Match(None, None, _least(pack, threshold, 0), None, boxes, reason)
    if piece.standing == Standing.UNUSABLE:
        reason = reason or "the piece shows too little to tell"
    similarity = piece.similarities(face.features()[0], crops).clip(-1, 1).item()
    rise = handicaps.rises(piece.handicap, handicaps.of_faces(pack.thresholds, face.shares[0]))
    least = _least(pack, threshold, rise)
    match = Match(similarity >= least, similarity, least, "partial", boxes)
    best = max(_standing(pack, face), piece.standing)
    return _unless(reason or _doubt(pack, match, best, threshold is None), match)


def obstacle(pack: Pack, faces: Faces, which: str) -> str | None:
    if not faces:
        return f"no face was found in the {which} photo"
    if _standing(pack, faces) == Standing.UNUSABLE:
        return f"the face in the {which} photo is too small or unclear"
    return None


def _doubt(pack: Pack, match: Match, best_standing: int, is_fitted: bool) -> str | None:
    assert match.similarity is not None
    # Poor faces resemble each other, whoever they are.
    if match.same and match.similarity < _ALIKE_IF_POOR and best_standing < Standing.CLEAR:
        return "both faces are too small or unclear"
    # What is hidden costs a true match too, so a near miss is no proof of two people.
    is_near = match.threshold - match.similarity < pack.thresholds.verify - pack.thresholds.doubt
    if is_fitted and is_near and not match.same and match.evidence == "partial":
        return "what shows is alike, but too little to be sure"
    return None


def _least(pack: Pack, threshold: float | None, rise: np.ndarray | float) -> float:
    return round(pack.thresholds.verify + float(rise), 4) if threshold is None else threshold


def _unless(reason: str | None, match: Match) -> Match:
    return replace(match, same=None, evidence=None, reason=reason) if reason else match


def _standing(pack: Pack, face: Faces) -> int:
    return standings(pack, face.boxes, face.scores, face.features()[1]).item()
