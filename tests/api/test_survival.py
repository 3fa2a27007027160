"""Every decision outlives any order of rescans, moves, unplugged drives and changes of pack."""

import itertools
import shutil

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import whosin
from tests.support import BIDEN, COLLINS, PORTRAIT, SPEECH, head, pack_with_new
from whosin.models.pack import BUILTIN

FACES = st.sampled_from(range(4))
NAMES = st.sampled_from(["Anna", "Bea"])


@pytest.fixture
def materials(tmp_path):
    (tmp_path / "photos").mkdir()
    for number, photo in enumerate([PORTRAIT, SPEECH, BIDEN, COLLINS]):
        head(photo, 160).save(tmp_path / f"photos/{number}.png")
    for number, photo in enumerate([PORTRAIT, SPEECH, BIDEN]):
        head(photo, 200).save(tmp_path / f"later{number}.png")
    return [BUILTIN, *(pack_with_new(kind, tmp_path / kind) for kind in ("detector", "embedder"))]


def test_decisions_survive(tmp_path, materials):
    counter = itertools.count()

    class Archive(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.root = tmp_path / f"run{next(counter)}"
            self.folder = shutil.copytree(tmp_path / "photos", self.root / "drive")
            self.library = whosin.Library(self.root / "library")
            self.library.scan(self.folder)
            self.said = {}

        def teardown(self):
            self.library.close()

        def sighted(self):
            """Map each photo's number to its person and its appearance."""
            people = self.library.people()
            return {
                a.path.stem[-1]: (p, a)
                for p in people
                for a in p.appearances
                if "later" not in a.path.name
            }

        @rule(face=FACES, name=NAMES)
        def assign(self, face, name):
            if found := self.sighted().get(str(face)):
                self.library.assign(found[1].id, to=name)
                self.said[face] = "is", name

        @rule(face=FACES)
        def reject(self, face):
            if (found := self.sighted().get(str(face))) and found[0].name:
                self.library.reject(found[1].id)
                self.said[face] = "is not", found[0].name

        @rule(face=FACES)
        def dismiss(self, face):
            if len(self.said) > 1 and (found := self.sighted().get(str(face))):
                self.library.reject(found[1].id, not_a_face=True)
                self.said[face] = "no face", None

        @rule()
        def move(self):
            self.folder = self.folder.rename(self.root / f"drive{next(counter)}")
            self.library.scan(self.root)

        @rule(face=FACES)
        def rename(self, face):
            (file,) = self.folder.glob(f"*{face}.png")
            file.rename(self.folder / f"IMG{next(counter)}-{face}.png")
            self.library.scan(self.folder)

        @rule()
        def unplug_and_plug_in(self):
            away = self.folder.rename(tmp_path / "away")
            self.library.scan(self.root)
            self.decisions_hold()
            away.rename(self.folder)
            self.library.scan(self.root)

        @rule(number=st.sampled_from(range(3)))
        def regroup_with_a_new_photo(self, number):
            self.library.scan(tmp_path / f"later{number}.png")

        @rule(pack=st.sampled_from(materials))
        def change_pack(self, pack):
            self.library.close()
            self.library = whosin.Library(self.root / "library", models=pack)
            self.library.scan(self.folder)

        @invariant()
        def decisions_hold(self):
            found = self.sighted()
            assert found.keys() == {
                str(n) for n in range(4) if self.said.get(n) != ("no face", None)
            }
            for face, (verb, name) in self.said.items():
                assert verb == "no face" or (found[str(face)][0].name == name) == (verb == "is")

    run_state_machine_as_test(Archive, settings=settings(max_examples=12, stateful_step_count=20))
