"""The bodies of one event, and what faces and the user say about each."""

from sqlite3 import Connection

import numpy as np

from whosin.appearance.anatomy import heads_of, pair_faces, pair_marks
from whosin.geometry import areas, intersections, pair_up, unit
from whosin.identity.clothes import UNKNOWN
from whosin.identity.standing import Standing, standings
from whosin.models.pack import Pack
from whosin.store import assets, bodies, decisions, faces, people

_SAME_BODY_IOU = 0.5
_WITHIN_SHARE = 0.8


class Gathering:
    """Rows are those of `bodies`."""

    def __init__(self, sql: Connection, pack: Pack, event: set[int]) -> None:
        self._pack = pack
        self.bodies = bodies.load(sql, event)
        self.people = np.full(len(self.bodies.ids), UNKNOWN)
        """Whose each body is, by a face or by the user's word."""
        self.sightings: dict[int, int] = {}
        """By row, for the bodies that were ever suggested."""
        self._barred: set[int] = set()
        self._weak_faces: dict[int, int] = {}
        self._faces = faces.load(sql, pack.embedder.sha256, pack.embedder.dimensions, assets=event)
        holdings = people.holdings(sql, "asset", event)
        self.suggestions = {held.sighting: held.person for held in holdings if held.by_body}
        self._held = {held.sighting: held for held in holdings if not held.by_body}
        self._is_telling = self._telling_faces(sql)
        for asset in np.unique(self.bodies.assets).tolist():
            rows = np.flatnonzero(self.bodies.assets == asset)
            self._note_faces(asset, rows)
            self._note_decisions(sql, asset, rows)

    def may_name_someone(self) -> bool:
        """Whether a known body and an open one are in different photos."""
        is_open = self.people == UNKNOWN
        is_open[list(self._barred)] = False
        known, open_ = (set(self.bodies.assets[rows]) for rows in (self.people != UNKNOWN, is_open))
        return bool(known and open_) and len(known | open_) > 1

    def may_be_one(self, sql: Connection) -> np.ndarray:
        """Say of each two known people whether grouping may have found one person twice.

        Their faces are somewhat alike, they share no photo, and the user has not told them apart.
        """
        keys = np.unique(self.people[self.people != UNKNOWN])
        owns = self._faces.people == keys[:, None]
        templates = unit(owns.astype(np.float32) @ self._faces.embeddings)
        result = templates @ templates.T >= self._pack.thresholds.doubt
        decided = np.isin(keys, list(people.decided(sql)))
        result &= ~(decided[:, None] & decided)
        for asset in np.unique(self._faces.assets):
            together = owns[:, self._faces.assets == asset].any(axis=1)
            result[np.ix_(together, together)] = False
        for sighting, person in decisions.refusals(sql):
            if held := self._held.get(sighting):
                parted = np.isin(keys, [person, held.person])
                result[np.ix_(parted, parted)] = False
        return result | np.eye(len(keys), dtype=bool)

    def allowed(self, sql: Connection, found: dict[int, int]) -> dict[int, int]:
        """Keep the people, by row, whom nothing else that is known speaks against."""
        present = {(held.asset, held.person) for held in self._held.values()}
        taken, refused = assets.capture_times(sql, self.bodies.assets), set(decisions.refusals(sql))
        result = {}
        for row, person in found.items():
            asset, face = int(self.bodies.assets[row]), self._weak_faces.get(row)
            own = self.sightings.get(row), None if face is None else self._faces.sightings[face]
            if not (
                row in self._barred
                or (asset, person) in present
                or any((sighting, person) in refused for sighting in own)
                or taken[asset] < (people.born(sql, person) or "")
                or (face is not None and self._is_someone_else(face, person))
            ):
                result[row] = person
        return result

    def _telling_faces(self, sql: Connection) -> np.ndarray:
        """A face says who someone is unless it is unclear, has joined nobody and has no name."""
        stored = self._faces
        standing = standings(self._pack, stored.boxes, stored.scores, stored.qualities)
        unclear = stored.sightings[standing < Standing.CLEAR]
        return ~np.isin(stored.sightings, people.lone(sql, unclear))

    def _note_faces(self, asset: int, rows: np.ndarray) -> None:
        own = np.flatnonzero(self._faces.assets == asset)
        boxes, face_boxes = self.bodies.boxes[rows], self._faces.boxes[own]
        pairs = pair_faces(*self._shapes(rows), face_boxes)
        is_stray = self._is_telling[own]
        is_stray[list(pairs.values())] = False
        # A telling face that was paired with no body may yet belong to one that holds it.
        holds = intersections(boxes, face_boxes) >= _WITHIN_SHARE * areas(face_boxes)
        self._barred.update(rows[(holds & is_stray).any(axis=1)].tolist())
        for index, face in pairs.items():
            row = int(rows[index])
            if self._is_telling[own[face]]:
                self._barred.add(row)
                if self._is_sharp(own[face]):
                    self.people[row] = self._faces.people[own[face]]
            else:
                self._weak_faces[row] = own[face]

    def _note_decisions(self, sql: Connection, asset: int, rows: np.ndarray) -> None:
        """A tag, or a suggestion that the user has answered, says who a faceless body is."""
        free = rows[self.people[rows] == UNKNOWN]
        tags, boxes = faces.boxes_in(sql, asset, "box")
        marks = {
            int(free[i]): int(tags[j]) for i, j in pair_marks(*self._shapes(free), boxes).items()
        }
        seen, boxes = faces.boxes_in(sql, asset, "body")
        for index, match in pair_up(self.bodies.boxes[rows], boxes, _SAME_BODY_IOU).items():
            self.sightings[row := int(rows[index])] = int(seen[match])
            if seen[match] in self._held and self.people[row] == UNKNOWN:
                marks[row] = int(seen[match])
            elif seen[match] in faces.dismissed(sql, asset):
                self._barred.add(row)
        for row, sighting in marks.items():
            if held := self._held.get(sighting):
                self.people[row] = held.person if held.accepted else UNKNOWN
                self._barred.add(row)

    def _shapes(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        stored = self.bodies
        return stored.boxes[rows], heads_of(stored.points[rows]), stored.scores[rows]

    def _is_sharp(self, face: int) -> bool:
        """A blurred face may have joined the wrong person, so it teaches no clothes."""
        stored, pack = self._faces, self._pack
        held = self._held.get(stored.sightings[face])
        return bool(held and held.by_user) or (
            stored.qualities[face] >= pack.embedder.sure_quality
            and stored.scores[face] >= pack.detector.sure_score
        )

    def _is_someone_else(self, face: int, person: int) -> bool:
        """A face that is sharp, but too small to start a person, can still rule one out."""
        stored, pack = self._faces, self._pack
        known = stored.embeddings[stored.people == person]
        if stored.qualities[face] < pack.embedder.sure_quality or not len(known):
            return False
        return stored.embeddings[face] @ unit(known.sum(axis=0)) < pack.thresholds.doubt
