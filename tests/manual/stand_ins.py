"""Tiny files under the names that the manual's examples use."""

import functools
import itertools
import shutil

import numpy as np
from PIL import Image
from scipy.io import savemat

import whosin
from tests import clips, pulse_clips
from tests.support import (
    BIDEN,
    COLLINS,
    HOPPER,
    PORTRAIT,
    SAMPLES,
    SPEECH,
    head,
    pack_with_new,
)

LIBRARY = "library.whosin"
PEOPLE = {
    "Alice": (COLLINS,) * 3,
    "Bob": (PORTRAIT, SPEECH),
    "Joe": (BIDEN, BIDEN),
    "Kim": (HOPPER,),
}
_head = functools.cache(head)


def build(root):
    """Fill a folder, and return the words that stand in for the examples' ids and packs."""
    shutil.copytree(SAMPLES, root / "samples")
    _photos(root)
    _videos(root)
    _truths(root)
    _public_sets(root)
    _training_data(root)
    pack_with_new("embedder", root / "other-pack")
    with whosin.Library(root / LIBRARY) as library:
        library.scan(root / "Pictures", root / "footage", root / "beach.jpg", root / "parade.jpg")
        alice, bob, joe = (
            library.find(root / f"people/{name}/1.jpg")[0].person
            for name in ("Alice", "Bob", "Joe")
        )
        seen = library.name(alice, "Alice").appearances
        library.name(bob, "Bob")
        return {
            "1": alice,
            "2": bob,
            "3": joe,
            "7": library.find(root / "unknown.jpg")[0].person,
            "5121": next(one.id for one in seen if one.start is None),
            "8040": next(one.id for one in seen if one.path.name == "interview.mov"),
            "opencv": root / "other-pack",
        }


def _put(root, name, content):
    (file := root / name).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        file.write_text(content)
    else:
        content.save(file)
    return file


def _photos(root):
    for name, photos in PEOPLE.items():
        for number, photo in enumerate(photos, 1):
            picture = _head(photo, 170 + 10 * number)
            _put(root, f"people/{name}/{number}.jpg", picture)
            _put(root, f"Pictures/{name}/{number}.jpg", picture)
            _put(root, f"lfw/{name}/{name}_{number:04}.jpg", picture)
    for name in ("Alice", "Bob"):
        shutil.copytree(root / "people" / name, root / "stills" / name)
    party = Image.fromarray(_together())
    for name in ("party.jpg", "Pictures/party.jpg"):
        _put(root, name, party)
    shutil.copytree(root / "Pictures", root / "mnt/new/Pictures")
    for name, photo in {"a": PORTRAIT, "b": SPEECH, "alice": COLLINS, "host": COLLINS}.items():
        _put(root, f"{name}.jpg", _head(photo, 200))
    _put(root, "unknown.jpg", _head(HOPPER, 200))
    _put(root, "eye.png", _head(COLLINS, 200).crop((45, 50, 108, 160)))
    _put(root, "beach.jpg", Image.new("RGB", (800, 800), "tan"))
    _put(root, "parade.jpg", Image.new("RGB", (800, 800), "teal"))


def _together(shift=0):
    return clips.scene(0, (COLLINS, 150, 60 + shift, 60), (SPEECH, 150, 280 + shift, 60))


def _videos(root):
    (root / "footage").mkdir()
    film = clips.write(root / "footage/interview.mov", map(_together, range(12)), rate=10, sounds=1)
    for name in ("interview.mov", "clip.mp4", "party.mp4"):
        shutil.copy(film, root / name)


def _truths(root):
    photos = sorted(path.relative_to(root / "people") for path in root.glob("people/*/*"))
    _put(root, "labels.csv", "path,age_band\n" + "".join(f"{p},{p.stem}0s\n" for p in photos))
    paths = [*photos, *(path.relative_to(root / "lfw") for path in root.glob("lfw/*/*"))]
    embeddings = np.random.default_rng(0).normal(size=(len(paths), 8))
    np.savez(root / "theirs.npz", paths=list(map(str, paths)), embeddings=embeddings)
    _put(root, "faces.csv", "path,x1,y1,x2,y2\na.jpg,55,45,145,155\n")
    # One table serves as a detector's result and as heart rates.
    answers = [f"{path},50,45,145,155,0.9,70\n" for path in ("a.jpg", "subject1")]
    _put(root, "theirs.csv", "path,x1,y1,x2,y2,score,bpm\n" + "".join(answers))
    for name in ("gt.txt", "result.txt"):
        _put(root, name, "1,1,0,0,10,10,1\n2,1,1,0,10,10,1\n")


def _public_sets(root):
    for name in ("pairs.txt", "lfw/pairs.txt"):
        _put(root, name, "2\t1\n" + "Alice\t1\t2\nAlice\t1\tBob\t1\n" * 2)
    pieces = [f"{name},{name}_0001.jpg,{name}_0002.jpg,45,50,108,160" for name in ("Alice", "Bob")]
    _put(root, "partial-lfw.csv", "\n".join(["person,gallery,probe,x1,y1,x2,y2", *pieces]))
    for name in ("album", "cfp/Data", "WIDER_val/images", "originalPics"):
        shutil.copytree(root / "people", root / name)
    for view, number in (("F", 1), ("P", 2)):
        lines = f"1 ../Data/Alice/{number}.jpg\n2 ../Data/Bob/{number}.jpg\n"
        _put(root, f"cfp/Protocol/Pair_list_{view}.txt", lines)
    for kind, pair in (("same", "1,1\n"), ("diff", "1,2\n")):
        _put(root, f"cfp/Protocol/Split/FP/01/{kind}.txt", pair)
    _put(root, "FDDB-folds/FDDB-fold-01-ellipseList.txt", "Bob/1\n1\n55 40 1.57 90 90 1\n")
    _put(root, "wider/wider_face_val_bbx_gt.txt", "Bob/1.jpg\n1\n50 40 80 100 0 0 0 0 0 0\n")
    lists = {"file_list": _cell(_cell("1")), "gt_list": _cell(_cell(np.ones((1, 1))))}
    for level in ("easy", "medium", "hard"):
        savemat(root / f"wider/wider_{level}_val.mat", lists)
    for name in ("query/0001_c1s1_1", "bounding_box_test/0001_c2s1_1"):
        _put(root, f"market-1501/{name}.jpg", Image.new("RGB", (64, 128), "red"))
    times, subject = np.arange(0, 10, 1 / 30), root / "UBFC-rPPG/subject1"
    subject.mkdir(parents=True)
    shutil.copy(root / "clip.mp4", subject / "vid.avi")
    np.savetxt(subject / "ground_truth.txt", [pulse_clips.Scene().beats(times), 0 * times, times])


def _cell(value):
    """MATLAB's list of one."""
    cell = np.empty((1, 1), object)
    cell[0, 0] = value
    return cell


def _training_data(root):
    (root / "TEACHERS").mkdir()
    shutil.copytree(root / "people", root / "FOLDER")
    for number, photos in enumerate(PEOPLE.values(), 1):
        for person, side in itertools.product((number, 10 * number), range(170, 230, 10)):
            _put(root, f"DATA/celeba/people/{person}/{side}.jpg", _head(photos[0], side))
    rows = []
    for photo in (PORTRAIT, SPEECH, BIDEN, HOPPER):
        picture = _head(photo, 140, margin=1)
        _put(root, f"DATA/wider/WIDER_train/images/{photo.name}", picture)
        x, y, right, bottom = whosin.detect(picture).boxes[0].astype(int)
        rows += [photo.name, "1", f"{x} {y} {right - x} {bottom - y} 0 0 0 0 0 0"]
    _put(root, "DATA/wider/wider_face_train_bbx_gt.txt", "\n".join(rows))


def shrink_training(monkeypatch):
    """The built-in detector and plain pixels play the teachers, and four people a data set."""
    from whosin.experiments import thresholds
    from whosin.training.boosted import waldboost
    from whosin.training.teachers import embedders, faces

    def detect(_, image, min_score):
        found = whosin.detect(image)
        return found.boxes, found.scores, found.landmarks

    def embedder(*_):
        return lambda faces: faces[..., 8::10, 8::10].flatten(1)

    monkeypatch.setattr(faces.TeacherDetector, "__init__", lambda *_: None)
    monkeypatch.setattr(faces.TeacherDetector, "detect", detect)
    monkeypatch.setattr(embedders, "_on_the_processor", embedder)
    monkeypatch.setattr(thresholds, "_FEWEST_PEOPLE", 2)
    monkeypatch.setattr(waldboost, "_OTHERS", 2000)
    monkeypatch.setattr(waldboost, "_HELD_OUT_OTHERS", 2000)
