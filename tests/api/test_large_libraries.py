"""A library behaves through its index as it does when everyone is compared."""

import sqlite3
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest

import whosin
from tests.synthetic import PACK, add_photos, alike, as_faces, looks
from whosin.identity.sketches import Block
from whosin.library import catalogue, placing, upkeep
from whosin.store import faces, templates
from whosin.store.database import Database


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def indexed(monkeypatch):
    monkeypatch.setattr(catalogue, "MOST_SCANNED", 0)


def run(library, statement):
    with closing(sqlite3.connect(library.file)) as sql, sql:
        return sql.execute(statement).fetchall()


def groups(library):
    return {frozenset(seen.id for seen in person.appearances) for person in library.people()}


def found(library, embedding, top=1):
    """Return the names of the nearest people, and the ids of the nearest faces."""
    probes = as_faces(embedding[None])
    with library.searching() as (_, finder):
        names = [hit.name for hit in finder.people_like(probes, top, 0.5) if hit.person]
    with library.searching("faces") as (_, finder):
        return names, [h.appearance.id for h in finder.faces_like(probes, top, 0.5) if h.person]


def test_grouping_in_batches_through_the_index_finds_the_same_people(tmp_path, monkeypatch, rng):
    known = [alike(rng, look, 0.7, rng.integers(1, 12)) for look in looks(rng, 60)]
    photos = np.array_split(rng.permutation(np.vstack(known)), 250)
    with whosin.Library(tmp_path / "whole") as whole, whosin.Library(tmp_path / "parts") as parts:
        add_photos(whole.file, photos)
        expected = sorted(map(len, groups(whole)))
        monkeypatch.setattr(catalogue, "MOST_SCANNED", 0)
        monkeypatch.setattr(placing, "MOST_SCANNED", 20)
        monkeypatch.setattr(placing, "_BATCH", 20)
        add_photos(parts.file, photos)
        assert sorted(map(len, groups(parts))) == expected
        assert 60 <= len(expected) < 70


@pytest.mark.parametrize(("few", "pair"), [(100, [{10, 11}]), (1, [{10}, {11}])])
def test_among_many_people_two_lone_faces_need_more_than_a_face_and_a_group(
    library, monkeypatch, few, pair
):
    monkeypatch.setattr(placing, "_FEW_PEOPLE", few)
    first, second, *asides = np.eye(4, PACK.embedder.dimensions)
    like = PACK.thresholds.group + PACK.thresholds.per_decade / 2
    near = like * np.array([first, second]) + np.sqrt(1 - like**2) * np.array(asides)
    add_photos(library.file, [*[first] * 8, near[0], second, near[1]])
    assert groups(library) == set(map(frozenset, [range(1, 10), *pair]))


def test_a_new_photo_reads_no_face_but_its_own(library, indexed, monkeypatch, rng):
    anna = alike(rng, looks(rng), 0.7, 41)
    add_photos(library.file, [*anna[:40], *looks(rng, 40)])
    library.settle()
    read, load = set(), faces.load

    def noting(*arguments, **options):
        read.update((stored := load(*arguments, **options)).sightings)
        return stored

    monkeypatch.setattr(faces, "load", noting)
    add_photos(library.file, anna[40:])
    library.settle()
    assert (read, library.cards()[0].count) == ({81}, 41)


def test_a_correction_takes_no_more_steps_among_many_strangers(library, indexed, rng):
    add_photos(library.file, [*alike(rng, looks(rng), 0.7, 5), *looks(rng, 5)])

    def steps():
        library.settle()
        taken, connection = [], library._database._connection
        connection.set_progress_handler(lambda: taken.append(1), 10)
        for correct in lambda: library.merge(1, 2), lambda: library.assign(1, to=2):
            correct()
            library.settle()
            library.undo()
        connection.set_progress_handler(None, 0)
        return len(taken)

    few = steps()
    add_photos(library.file, np.split(looks(rng, 1500), 300))
    assert steps() < 1.5 * few


def test_two_who_share_an_old_photo_are_not_joined_by_new_ones(library, indexed, rng):
    twins = alike(rng, looks(rng), 0.9, 8)
    add_photos(library.file, [twins[:2]])
    library.settle()
    add_photos(library.file, twins[2:])
    assert [len(group & {1, 2}) for group in groups(library)] == [1, 1]


def test_the_index_follows_every_change(library, indexed, rng):
    anna, bea, cy = looks(rng, 3)
    add_photos(library.file, [anna, bea])
    library.name(library.people()[0].id, "Anna")
    assert [found(library, look) for look in (anna, cy)] == [(["Anna"], [1]), ([], [])]
    add_photos(library.file, [cy])
    library.settle()
    library.assign(3, to="Cy")
    assert found(library, cy) == (["Cy"], [3])
    library.merge(2, into="Cy")
    assert found(library, bea) == (["Cy"], [2])
    library.undo()
    assert found(library, bea) == ([None], [2])
    library.reject(2, not_a_face=True)
    assert found(library, bea) == ([], [])
    library.undo()
    assert found(library, bea) == ([None], [2])
    run(library, "UPDATE location SET state = 'gone'")
    assert [found(library, look) for look in (anna, bea)] == [(["Anna"], []), ([], [])]


def test_faces_in_deleted_files_hide_no_others(library, indexed, rng):
    look = looks(rng)
    add_photos(library.file, [*looks(rng, 9), *alike(rng, look, 0.9, 4), *alike(rng, look, 0.4, 1)])
    add_photos(library.file, alike(rng, look, 0.9, 26))
    run(library, "UPDATE location SET state = 'gone' WHERE asset > 9 AND asset != 14")
    assert found(library, look)[1] == [14]


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM sketch WHERE kind = 'faces' AND size = 9",
        "UPDATE sketch SET block = zeroblob(length(block))",
        "UPDATE sketch SET block = substr(block, 1, 20) WHERE kind = 'faces'",
        "UPDATE derivation SET recipe = 'another'",
    ],
)
def test_a_damaged_index_is_built_again(library, indexed, rng, damage):
    everyone = looks(rng, 11)
    for part in everyone[:9], everyone[9:10]:
        add_photos(library.file, part)
        library.settle()
    run(library, damage)
    add_photos(library.file, everyone[10:])
    with whosin.Library(library.file) as again:
        assert [found(again, look)[1] for look in everyone] == [[n] for n in range(1, 12)]


def test_forget_leaves_no_sketch_or_template_of_a_face(library, indexed, rng):
    anna, bea = looks(rng, 2)
    add_photos(library.file, [anna, bea])
    library.settle()
    library.assign(1, to="Anna")
    library.settle()
    ((template,),) = run(
        library, "SELECT pools FROM template JOIN person ON id = person AND id > 2"
    )
    stored = np.frombuffer(template[-4 * len(anna) :], "<f4")
    code = Block.of(np.ones(1), stored[None], np.zeros((1, 2))).codes
    secrets = stored.tobytes()[:32], code.tobytes()[:32], anna.astype("<f2").tobytes()[:32]

    def traces():
        files = library.file.parent.glob(f"{library.file.name}*")
        content = b"".join(file.read_bytes() for file in files)
        return [secret in content for secret in secrets]

    assert all(traces())
    library.forget("Anna")
    assert not any(traces())
    assert [found(library, look)[1] for look in (anna, bea)] == [[], [2]]


@pytest.mark.parametrize("seed", range(3))
def test_what_is_kept_current_equals_what_is_computed_anew(library, indexed, seed):
    rng = np.random.default_rng(seed)
    known = looks(rng, 4)

    def someone():
        return rng.choice(library.people())

    def add():
        photos = [alike(rng, look, 0.6, 1) for look in rng.choice(known, 4)]
        add_photos(library.file, photos, taken=datetime(rng.integers(2000, 2020), 1, 1))

    def move_files():
        run(
            library,
            f"UPDATE location SET state = iif(asset % 5 = {rng.integers(9)}, 'gone', 'present')",
        )

    steps = [
        add,
        move_files,
        lambda: library.merge(someone().id, into=library.name(someone().id, "Anna").id),
        lambda: library.assign(someone().appearances[0].id, to=someone().id),
        lambda: library.reject(someone().appearances[0].id),
        lambda: library.born(someone().id, "2010"),
        lambda: run(library, "SELECT 1 FROM decision") and library.undo(),
    ]
    for step in [add, add, *rng.choice(steps, 25)]:
        step()

    def derived():
        library.settle()
        with database.reading() as sql:
            pools = templates.load(sql, PACK.embedder.dimensions, None)
        exact = pools[["person", "sighting", "earliest", "count", "standing", "in_view"]].tolist()
        cards = library.cards() + library.cards("passing")
        return (exact, cards, run(library, "SELECT * FROM lineup")), pools["embedding"]

    with closing(Database(library.file)) as database:
        kept, means = derived()
        upkeep.rebuild(database, PACK)
        assert derived() == (kept, pytest.approx(means, abs=1e-6))
    assert {c.id: c.count for c in kept[1]} == {p.id: len(p.appearances) for p in library.people()}
