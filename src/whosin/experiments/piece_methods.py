"""The ways of matching a piece that `eval partial` sets side by side."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from whosin.api.photos import open_piece
from whosin.errors import UsageError
from whosin.identity import handicaps
from whosin.identity.gallery import Gallery, Ranked
from whosin.identity.standing import Standing
from whosin.imaging.align import CROP_SIDE, FACE_SIDE, MARGIN
from whosin.imaging.resample import resize
from whosin.models.pack import Pack
from whosin.partial.dfm import Coder, MapGallery
from whosin.partial.maps import SCALES
from whosin.pipeline.piece import NoPiece, Piece
from whosin.pipeline.reader import reader_for
from whosin.types import Faces

_TOP = 5
_DFM = ("dfm", "dfm-plain")
METHODS = ("default", "placed", *_DFM, "stretched")


@dataclass(frozen=True)
class Enrolled:
    """One whole face for each of some named people, whose keys are their rows."""

    gallery: Gallery
    crops: np.ndarray

    @classmethod
    def of(cls, pack: Pack, read: Sequence[tuple[Faces, np.ndarray]]) -> Self:
        embeddings = np.concatenate([face.features()[0] for face, _ in read])
        own = handicaps.of_faces(pack.thresholds, np.concatenate([face.shares for face, _ in read]))
        ones = np.ones(len(read), int)
        gallery = Gallery(np.arange(len(read)), embeddings, ones > 0, own, ones)
        return cls(gallery, np.concatenate([crops for _, crops in read]))

    def rank(self, piece: Piece) -> list[Ranked]:
        return piece.rank(self.gallery, lambda keys: self.crops[[*keys]], _TOP)


class Answer(NamedTuple):
    scores: np.ndarray
    """Of a search, for everyone."""
    pair_scores: np.ndarray
    """Of the pairs that were asked for."""
    named: tuple[bool, bool] | None = None
    """Whether the default threshold gives the right name; and any name, if nobody's is right."""


class Matcher(ABC):
    @abstractmethod
    def answer(self, piece: np.ndarray, mate: int | None, pairs: np.ndarray) -> Answer | str:
        """Return the reason where it cannot tell."""


@dataclass(frozen=True)
class Method:
    name: str = "default"
    coder: Coder = Coder()  # noqa: RUF009

    def __str__(self) -> str:
        is_usual = self.coder == Coder()
        return self.name + ("" if is_usual else f" a={self.coder.alpha:g} b={self.coder.beta:g}")

    def matcher(self, pack: Pack, enrolled: Enrolled) -> Matcher:
        if self.name in _DFM:
            return _Dfm(pack, enrolled, self.coder, is_projected=self.name == "dfm")
        if self.name == "stretched":
            return _Stretched(pack, enrolled)
        return _Placed(pack, enrolled) if self.name == "placed" else _Default(pack, enrolled)


def methods(names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]) -> list[Method]:
    """Return the named methods, and DFM with every alpha and beta."""
    names = names or (["dfm"] if alphas or betas else ["default"])
    for name in set(names) - set(METHODS):
        raise UsageError(f"There is no method '{name}'; there are {', '.join(METHODS)}.")
    if (alphas or betas) and set(names).isdisjoint(_DFM):
        raise UsageError("Alpha and beta belong to the methods dfm and dfm-plain.")
    if not all(0 <= a < np.inf for a in alphas) or not all(0 < b < np.inf for b in betas):
        raise UsageError("Alpha must be 0 or more, and beta above 0.")
    usual = Coder()
    coders = [Coder(a, b) for a in alphas or [usual.alpha] for b in betas or [usual.beta]]
    return [Method(name, c) for name in names for c in (coders if name in _DFM else [usual])]


class _Embedding(Matcher):
    def __init__(self, pack: Pack, enrolled: Enrolled) -> None:
        self._pack, self._enrolled = pack, enrolled

    def _by_cosine(self, embedding: np.ndarray, pairs: np.ndarray) -> Answer:
        scores = self._enrolled.gallery.vectors @ embedding
        return Answer(scores, scores[pairs])


class _Stretched(_Embedding):
    def answer(self, piece: np.ndarray, mate: int | None, pairs: np.ndarray) -> Answer:
        crop = np.pad(resize(piece, (FACE_SIDE,) * 2), [(MARGIN,) * 2] * 2 + [(0, 0)])
        features = reader_for(self._pack).embedder.describe(crop[None])
        return self._by_cosine(features.embeddings[0], pairs)


class _Placed(_Embedding):
    def answer(self, piece: np.ndarray, mate: int | None, pairs: np.ndarray) -> Answer | str:
        read = open_piece(self._pack, piece)
        return read.reason if isinstance(read, NoPiece) else self._by_cosine(read.embedding, pairs)


class _Default(_Embedding):
    def answer(self, piece: np.ndarray, mate: int | None, pairs: np.ndarray) -> Answer | str:
        read, gallery = open_piece(self._pack, piece), self._enrolled.gallery
        if isinstance(read, NoPiece):
            return read.reason
        ranking = self._enrolled.rank(read)
        # Those who miss the short list keep their order below it.
        scores = gallery.vectors @ read.embedding - 4
        scores[gallery.rows_of(ranking)] = [ranked.merit for ranked in ranking]
        pair_scores = read.similarities(gallery.vectors[pairs], self._enrolled.crops[pairs])
        pair_scores -= handicaps.rises(read.handicap, gallery.handicaps[pairs])
        is_right = self._names(read, ranking) and ranking[0].key == mate
        others = [ranked for ranked in ranking if ranked.key != mate]
        return Answer(scores, pair_scores, (is_right, self._names(read, others)))

    def _names(self, piece: Piece, ranking: list[Ranked]) -> bool:
        gallery = self._enrolled.gallery
        if not ranking or piece.standing == Standing.UNUSABLE or gallery.is_tie(ranking):
            return False
        return ranking[0].merit >= piece.threshold(gallery, len(gallery.keys))


class _Dfm(Matcher):
    def __init__(self, pack: Pack, enrolled: Enrolled, coder: Coder, *, is_projected: bool) -> None:
        self._mapper, self._coder = reader_for(pack).mapper(is_projected=is_projected), coder
        self._gallery = MapGallery(self._mapper.of_faces(enrolled.crops))

    def answer(self, piece: np.ndarray, mate: int | None, pairs: np.ndarray) -> Answer:
        # DFM expects the gallery's scale, which a piece that is larger than a crop cannot have.
        shrink = min(CROP_SIDE / max(piece.shape[:2]), 1)
        maps = [self._mapper.of_piece(piece, shrink * scale) for scale in SCALES]
        scores = self._gallery.similarities(maps, self._coder)
        return Answer(scores, scores[pairs])
