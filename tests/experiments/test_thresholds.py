import shutil
from dataclasses import replace

import numpy as np
import pytest

import whosin
from tests.support import HOPPER
from whosin.experiments import thresholds
from whosin.geometry import unit
from whosin.models.pack import BUILTIN, load_pack


def test_fitted_thresholds_hold_on_other_people(command, tmp_path, monkeypatch):
    """The networks are replaced by random people, for whom the right answer is known."""
    rng, face = np.random.default_rng(0), whosin.embed(HOPPER)

    def people(count):
        return unit(rng.standard_normal((count, 1, 64)) + rng.normal(0, 0.6, (count, 4, 64)))

    embeddings = {}
    for person, vectors in enumerate(people(300)):
        (folder := tmp_path / f"celeba/people/{person}0").mkdir(parents=True)
        embeddings |= {folder / f"{n}.jpg": vector for n, vector in enumerate(vectors)}
    for path in embeddings:
        path.touch()
    monkeypatch.setattr(
        thresholds.batch,
        "for_each",
        lambda _, paths, __: [replace(face, embeddings=embeddings[path][None]) for path in paths],
    )
    monkeypatch.setattr(thresholds, "with_rises", lambda pack, *_: pack.thresholds)
    pack = shutil.copytree(BUILTIN, tmp_path / "pack")
    (figures,) = command("fit", pack, "--data", tmp_path, "--json").lines
    fitted = load_pack(pack).thresholds
    false_matches = (people(1500)[:, 0] @ people(1500)[:, 0].T >= fitted.verify).mean()
    assert false_matches == pytest.approx(1e-4, rel=0.6)
    assert (fitted.group, figures["group_precision"] >= 0.99) == (figures["group"], True)
    assert figures["group_recall"] > 0.95


def test_too_few_people_are_refused(command, tmp_path):
    result = command("fit", shutil.copytree(BUILTIN, tmp_path / "pack"), "--data", tmp_path)
    assert (result.code, "200 held-out people" in result.err) == (2, True)
