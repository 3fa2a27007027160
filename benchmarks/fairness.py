"""How often a pack takes strangers or relatives for one person, and how it groups families.

    python -m benchmarks.fairness DATA FAIRFACE_VAL_CSV [--models PACK]

Rates are in 10,000 pairs, at the pack's threshold for `verify`.
"""

import argparse
import csv
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import whosin
from whosin.api import batch
from whosin.api.photos import embed_main_face
from whosin.datasets import held_out
from whosin.evaluation.grouping import score
from whosin.evaluation.measures import codes
from whosin.identity import handicaps
from whosin.identity.grouping import Crowd, regroup
from whosin.identity.standing import Standing, standings
from whosin.models.pack import Pack, load_pack

OLDEST_CHILD = 17
RECALLS = (0.6, 0.7, 0.75, 0.8, 0.85)


class Sample(NamedTuple):
    """A row per photo; one with no face is unusable."""

    embeddings: np.ndarray
    standings: np.ndarray
    handicaps: np.ndarray

    @classmethod
    def of(cls, pack: Pack, photos: list[Path]) -> "Sample":
        count = len(photos)
        embeddings = np.zeros((count, pack.embedder.dimensions), np.float32)
        standing, shares = np.zeros(count, int), np.ones(count)
        for row, face in enumerate(batch.for_each(partial(embed_main_face, pack), photos)):
            if face:
                (embeddings[row],), quality = face.features()
                (standing[row],) = standings(pack, face.boxes, face.scores, quality)
                (shares[row],) = face.shares
        return cls(embeddings, standing, handicaps.of_faces(pack.thresholds, shares))

    def rate(self, pack: Pack, pairs: np.ndarray) -> str:
        """`pairs` marks those to count; of these, a pair with an unusable face is left out."""
        rows, usable = handicaps.joined(self.embeddings, self.handicaps), self.standings > 0
        pairs = np.triu(pairs & usable & usable[:, None], 1)
        matches = (rows @ handicaps.opposed(rows).T >= pack.thresholds.verify)[pairs]
        return f"{1e4 * matches.mean():.1f} ({matches.sum()} of {len(matches)})"


def strangers(pack: Pack, data: Path, table: Path) -> None:
    rows = list(csv.DictReader(table.read_text().splitlines()))
    sample = Sample.of(pack, [data / "fairface" / row["file"] for row in rows])
    print("any two:", sample.rate(pack, np.ones((len(rows),) * 2, bool)))
    for column in ("group", "age"):
        values = np.array([row[column] for row in rows])
        for value in np.unique(values):
            within = values == value
            unusable = (sample.standings[within] == Standing.UNUSABLE).mean()
            print(
                f"{value}: {sample.rate(pack, within & within[:, None])}; {unusable:.1%} unusable"
            )


def families(pack: Pack, data: Path) -> None:
    photos = {path: who for path, who in held_out.photos(data).items() if who.startswith("fiw")}
    sample, people = Sample.of(pack, list(photos)), codes(np.array(list(photos.values())))
    family = codes(np.array([str(Path(who).parent) for who in photos.values()]))
    related = (family == family[:, None]) & (people != people[:, None])
    print("relatives:", sample.rate(pack, related))
    # The set does not say who is whose sibling, but a family's children mostly are.
    ages = np.array([whosin.analyze(path, aligned=True).ages[0] for path in photos])
    is_child = ages <= OLDEST_CHILD
    print("their children:", sample.rate(pack, related & is_child & is_child[:, None]))

    def albums(threshold: float) -> tuple[float, float]:
        groups = np.empty(len(people), int)
        for own in (np.flatnonzero(family == one) for one in np.unique(family)):
            faces, everyone = np.arange(len(own)), np.ones(len(own), bool)
            embeddings, standing, rises = (column[own] for column in sample)
            crowd = Crowd(
                embeddings, [set()] * len(own), standing, faces, ~everyone, everyone, rises
            )
            groups[own] = own[regroup(crowd, threshold)]
        scores = score(people, groups)
        return scores["pairwise_recall"], scores["pairwise_precision"]

    print(
        "albums by default: recall {:.1%}, precision {:.1%}".format(*albums(pack.thresholds.group))
    )
    curve = np.array(sorted(map(albums, np.arange(0.25, 0.75, 0.01))))
    for recall in RECALLS:
        print(f"at a recall of {recall:.0%}: precision {np.interp(recall, *curve.T):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "table"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--models", default="builtin")
    options = parser.parse_args()
    pack = load_pack(options.models)
    families(pack, options.data)
    strangers(pack, options.data, options.table)


if __name__ == "__main__":
    main()
