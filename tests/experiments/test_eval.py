import json
import re
import shutil

import numpy as np
import pytest

import whosin
from tests.support import BIDEN, COFFEE, COLLINS, HOPPER, PORTRAIT, SAMPLES, SPEECH, TWO_PEOPLE
from whosin.datasets.faces import read_faces
from whosin.models.pack import load_pack


@pytest.fixture
def write(tmp_path):
    def save(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def people(tmp_path):
    folders = {
        "Barack": [PORTRAIT, SPEECH],
        "Joe": [BIDEN],
        "Grace": [HOPPER, COFFEE],
        "Eileen": [COLLINS],
    }
    for name, photos in folders.items():
        (tmp_path / "people" / name).mkdir(parents=True)
        for number, photo in enumerate(photos, 1):
            shutil.copy(photo, tmp_path / "people" / name / f"{name}_{number:04}.jpg")
    return tmp_path / "people"


def picked(line, *names):
    return [line[name] for name in names]


def test_the_tud_scores_of_motmetrics_are_reproduced(command, research_data, tmp_path):
    folder = research_data / "data/reference/tud"
    _, header, *rows = (line.split() for line in (folder / "expected.txt").read_text().splitlines())
    for video in folder.glob("TUD*"):
        shutil.copyfile(video / "test.txt", tmp_path / f"{video.name}.txt")
    lines = command("eval", "tracking", folder, tmp_path, "--by", "video", "--json").lines
    ours = {line.get("slice", "OVERALL"): line for line in lines}
    names = {"motp": "motp_distance", "partially_tracked": "partly_tracked"}
    for video, *values in rows:
        expected = {
            names.get(n, n.removeprefix("num_")): float(v)
            for n, v in zip(header, values, strict=True)
        }
        shared = expected.keys() & ours[video].keys()
        assert len(shared) == 14
        assert {name: round(ours[video][name], 6) for name in shared} == {
            n: expected[n] for n in shared
        }


def test_the_scores_of_pycocotools_are_reproduced(command, research_data):
    folder = research_data / "data/reference/coco"
    files = (
        folder / "instances_val2014_100.json",
        folder / "instances_val2014_fakebbox100_results.json",
    )
    (line,) = command("eval", "detection", *files, "--json").lines
    expected = json.loads((folder / "expected.json").read_text())["bbox_stats"]
    assert list(line.values())[1:13] == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(
    ("name", "boxes", "people"), [("Darling", 9532, 8), ("Westlife", 11380, 4)]
)
def test_music_video_labels_are_read_whole(command, research_data, name, boxes, people):
    file = research_data / f"data/reference/music-video/{name}_gt.xml"
    (line,) = command("eval", "tracking", file, file, "--json").lines
    assert picked(line, "boxes", "mostly_tracked", "hota") == [boxes, people, 1]


def test_tracks_in_json_are_scored_by_person(command, write):
    truth = write("gt.txt", "".join(f"{frame},1,0,0,10,10,1\n" for frame in (1, 2, 3, 4)))
    rows = [
        {"frame": f, "track": f // 3, "person": 7, "box": [0, 0, 10, 10], "score": 0.9}
        for f in (1, 2, 3, 4)
    ]
    linked = write("linked.jsonl", "\n".join(map(json.dumps, rows)))
    apart = write("apart.jsonl", linked.read_text().replace('"person": 7', '"person": null'))
    lines = command("eval", "tracking", truth, linked, apart, "--json").lines
    assert [picked(line, "system", "idf1", "switches") for line in lines] == [
        ["linked", 1, 0],
        ["apart", 0.5, 1],
    ]


def test_detection_scores_whosin_and_its_own_output_alike(command, write):
    box = ",".join(map(str, whosin.detect(HOPPER)[0].box))
    truth = write(
        "truth.csv",
        f"path,x1,y1,x2,y2,light\nhopper.jpg,{box},bright\nhopper.jpg,0,500,60,560,dark\ncoffee.jpg,,,,,\n",
    )
    saved = write("saved.jsonl", command("detect", SAMPLES, "--json").out)
    options = ["--images", SAMPLES, "--models", "builtin", "--by", "light", "--json"]
    ours, bright, dark, theirs, *_ = command("eval", "detection", truth, saved, *options).lines
    assert (
        picked(ours, "precision", "recall", "photos")
        == picked(theirs, "precision", "recall", "photos")
        == [1, 0.5, 2]
    )
    assert (bright["recall"], dark["recall"], dark["precision"]) == (1, 0, None)
    assert ours["checksums"]["detector"] == load_pack().detector.sha256


def test_wider_and_fddb_text_is_read(command, write):
    wider = write(
        "labels_bbx_gt.txt",
        "a/1.jpg\n0\n0 0 0 0 0 0 0 0 0 0\na/2.jpg\n1\n10 10 40 60 0 0 0 0 0 0\n",
    )
    results = write("out/a/2.txt", "2\n2\n10 10 40 60 0.9\n200 10 40 60 0.5\n").parents[1]
    assert picked(
        command("eval", "detection", wider, results, "--json").lines[0], "ap", "precision"
    ) == [1, 0.5]
    fddb = write("fddb/FDDB-fold-01-ellipseList.txt", "a/2\n1\n30 20 1.5708 30 40  1\n").parent
    (line,) = command("eval", "detection", fddb, results, "--json").lines
    assert picked(line, "discrete@1000", "continuous@1000") == pytest.approx(
        [1, np.pi / 4], abs=0.03
    )


def test_wider_lists_count_their_published_faces(research_data):

    faces = read_faces(research_data / "data/labels/wider")
    assert (len(faces.photos), len(faces.truth.boxes)) == (3226, 39708)
    assert [listed.sum() for listed in faces.levels.values()] == [7211, 13319, 31958]


def test_lfw_pairs_are_never_dropped(command, write, people):
    pairs = write(
        "pairs.txt",
        "3\t1\n" + "Barack\t1\t2\nBarack\t1\tJoe\t1\n" * 2 + "Grace\t1\t2\nJoe\t1\tEileen\t1\n",
    )
    saved = write("saved.jsonl", command("embed", people, "--json").out)
    ours, theirs = command(
        "eval", "verification", pairs, saved, "--images", people, "--models", "builtin", "--json"
    ).lines
    for line in (ours, theirs):
        assert picked(line, "accuracy", "unscored_pairs") == pytest.approx([5 / 6, 1])
        assert [failure["path"] for failure in line["failures"]] == [
            str(people / "Grace/Grace_0002.jpg")
        ]
    assert "fpr=0.01 needs at least 100 pairs of strangers; there are 3" in ours["warnings"]


def test_cfp_and_ijb_layouts_are_read(command, write, tmp_path):
    write("cfp/Protocol/Pair_list_F.txt", "1 ../Data/a/f.jpg\n2 ../Data/b/f.jpg\n")
    write("cfp/Protocol/Pair_list_P.txt", "1 ../Data/a/p.jpg\n2 ../Data/b/p.jpg\n")
    for fold in (1, 2):
        write(f"cfp/Protocol/Split/FP/0{fold}/same.txt", f"{fold},{fold}\n")
        write(f"cfp/Protocol/Split/FP/0{fold}/diff.txt", f"{fold},{3 - fold}\n")
    write("ijb/meta/ijbc_face_tid_mid.txt", "a/f.jpg 5 1\na/p.jpg 8 2\nb/f.jpg 9 3\nb/p.jpg 9 4\n")
    write("ijb/meta/ijbc_template_pair_label.txt", "5 8 1\n5 9 0\n8 9 0\n")
    paths = ["Data/a/f.jpg", "Data/a/p.jpg", "Data/b/f.jpg", "Data/b/p.jpg"]
    np.savez(tmp_path / "e.npz", paths=paths, embeddings=[[1, 0], [1, 0.1], [0, 1], [0.1, 1]])
    cfp, ijb = (
        command("eval", "verification", tmp_path / s, tmp_path / "e.npz", "--json").lines[0]
        for s in ("cfp", "ijb")
    )
    assert picked(cfp, "accuracy", "same_pairs") == [1, 2]
    assert picked(ijb, "auc", "different_pairs") == [1, 2]


def test_a_table_of_scores_is_its_own_result_and_others_match_by_name(command, write):
    table = write("ours.csv", "first,second,same,score\na,b,1,0.9\na,c,0,0.2\nb,c,0,0.95\n")
    assert command("eval", "verification", table, "--json").lines[0]["auc"] == 0.5
    other = write("other.csv", "first,second,score\nc,b,1\nb,a,3\na,c,2\n")
    assert command("eval", "verification", table, other, "--json").lines[0]["auc"] == 1


def test_the_threshold_for_a_rate_keeps_to_it(command, write):
    rows = [f"0,{score / 100}" for score in range(100)] + ["1,0.955", "1,0.5"]
    table = write("scores.csv", "\n".join(["same,score", *rows]))
    (line,) = command("eval", "verification", table, "--fpr", 0.04, "--fpr", 1e-3, "--json").lines
    assert picked(line, "threshold@fpr=0.04", "threshold@fpr=0.001") == [0.955, None]
    (line,) = command("eval", "verification", table, "--threshold", 0.955, "--json").lines
    assert picked(line, "fpr", "fnr") == [0.04, 0.5]


def test_a_folder_per_person_serves_three_kinds(command, people, tmp_path):
    (pairs,) = command("eval", "verification", people, "--json").lines
    assert picked(pairs, "same_pairs", "different_pairs", "fnr", "fpr") == [2, 9, 0.5, 0]
    np.save(tmp_path / "more.npy", np.random.default_rng(0).normal(size=(1000, 192)))
    (search,) = command(
        "eval", "identification", people, "--distractors", tmp_path / "more.npy", "--json"
    ).lines
    assert picked(search, "cmc@1", "r50", "gallery", "stranger_probes") == [0.5, 0.5, 1002, 2]
    (groups,) = command("eval", "grouping", people, "--json").lines
    assert picked(groups, "pairwise_precision", "pairwise_recall", "faces") == [1, 0.5, 6]


def test_grouping_reads_people_json_and_takes_the_labelled_face(command, write):
    command("scan", SAMPLES)
    left = ",".join(map(str, min(face.box for face in whosin.detect(TWO_PEOPLE))))
    speech = ",".join(map(str, whosin.detect(SPEECH)[0].box))
    truth = write(
        "truth.csv",
        f"path,person,x1,y1,x2,y2\n{TWO_PEOPLE.name},B,{left}\n{SPEECH.name},B,{speech}\n",
    )
    saved = write("people.jsonl", command("people", "--json").out)
    assert command("eval", "grouping", truth, saved, "--json").lines[0]["pairwise_f"] == 1


def test_attributes_count_no_answer_as_wrong(command, write):
    truth = write("truth.csv", "path,age,gender\na,10,Female\nb,50,Male\nc,32,Male\n")
    answers = write("answers.csv", "file;age;gender\nb.jpg;47,5;female\na.jpg;16;female\n")
    (line,) = command("eval", "attributes", truth, answers, "--json").lines
    assert picked(line, "age_mae", "age_cs@5", "gender_accuracy") == pytest.approx(
        [3.5, 1 / 3, 1 / 3]
    )
    assert line["confusion"]["gender"]["male"] == {"female": 1, "male": 0, "": 1}


def test_an_undefined_measure_says_so(command, write):
    result = command("eval", "verification", write("scores.csv", "same,score\n1,0.9\n1,0.4\n"))
    assert re.search(r"auc +undefined", result.out)
    assert re.search(r"accuracy +undefined", result.out)
    assert "undefined, for want of cases" in result.err


@pytest.mark.parametrize("kind", ["verification", "identification", "grouping"])
def test_a_report_is_self_contained_and_keeps_names_as_text(command, write, people, tmp_path, kind):
    labels = write(
        "labels.csv",
        "path,place\n" + "".join(f"{f},<script>$x^{{\n" for f in people.glob("[BG]*/*")),
    )
    result = command(
        "eval", kind, people, "--labels", labels, "--by", "place", "--report", tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert result.code == 0
    assert "<script>" not in page
    assert {source[:15] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {
        "data:image/svg+",
        "data:image/jpeg",
    }
    assert all(
        text in page
        for text in ("&lt;script&gt;", load_pack().embedder.sha256, "Grace_0002.jpg: no face")
    )


def test_slicing_by_an_unknown_label_lists_the_known(command, write):
    result = command(
        "eval", "verification", write("s.csv", "same,score,site\n1,1,a\n0,0,b\n"), "--by", "age"
    )
    assert result.code == 2
    assert "same, score, site" in result.err
