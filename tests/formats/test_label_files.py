import numpy as np
import pytest

from whosin import DataError
from whosin.datasets.faces import read_faces
from whosin.datasets.pairs import read_pairs
from whosin.formats.photo_names import ABSENT, positions
from whosin.formats.table import PATH, PERSON, SCORE, read_table
from whosin.formats.tracks import read_tracks

AS_SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "tabs": lambda text: text.replace(",", "\t").encode(),
    "spaces": lambda text: text.replace(",", "  ").encode(),
    "padded": lambda text: text.replace(",", ", ").encode(),
    "decimal commas": lambda text: text.replace(",", ";").replace(".5", ",5").encode(),
    "title": lambda text: f"Export, final version\n\n{text}".encode(),
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n", 1).encode(),
    "trailing separators": lambda text: text.replace("\n", ",,\n").encode(),
    "quoted": lambda text: "\n".join(
        f'"{row}"'.replace(",", '","') for row in text.split()
    ).encode(),
    "decomposed": lambda text: text.replace("é", "e\N{COMBINING ACUTE ACCENT}").encode(),
}


@pytest.fixture(params=AS_SAVED)
def saved(request, tmp_path):
    def save(text):
        (tmp_path / "file.txt").write_bytes(AS_SAVED[request.param](text))
        return tmp_path / "file.txt"

    return save


def test_a_table_reads_the_same_however_it_was_saved(saved):
    table = read_table(
        saved("Name,File,Score\nRené,a.jpg,0.5\nZoé,b.jpg,2\nZoé,c.jpg,3\n"), PATH, PERSON
    )
    assert table.text(PERSON).tolist() == ["René", "Zoé", "Zoé"]
    assert table.numbers(SCORE).tolist() == [0.5, 2, 3]


@pytest.mark.parametrize("header", ["", "frame,id,left,top,width,height,conf\n", "a,b,c,d,e,f,g\n"])
def test_mot_text_reads_the_same_however_it_was_saved(saved, header):
    tracks, _ = read_tracks(
        saved(f"{header}1,4,10.5,20,5,6,1\n2,4,11,20,5,6,0\n3,4,11,20,5,6,1\n"), is_truth=True
    )
    assert tracks.frames.tolist() == [1, 2, 3]
    assert tracks.boxes[0].tolist() == [10.5, 20, 15.5, 26]
    assert tracks.ignored.tolist() == [False, True, False]


@pytest.mark.parametrize("header", ["", "2,1\n", "name1,n1,name2,n2\n"])
def test_lfw_pairs_read_the_same_however_they_were_saved(saved, header):
    pairs = read_pairs(saved(header + "René,1,2\nRené,1,Zoé,3\n" * 2))
    assert pairs.photos == ["René/René_0001.jpg", "René/René_0002.jpg", "Zoé/Zoé_0003.jpg"]
    assert (pairs.same.tolist(), pairs.folds.tolist()) == ([True, False] * 2, [1, 1, 2, 2])


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("3,1,ten,0,5,5", "x must be a number, not 'ten'"),
        ("3,1,0,0,5", "w.* must be a number|h must be a number"),
        ("3.5,1,0,0,5,5", "whole number"),
        ("3,1,0,0,-5,5", "negative"),
        ("3,1,nan,0,5,5", "must be a number"),
        ("1,1,0,0,5,5", "twice in frame 1"),
    ],
)
def test_a_malformed_row_is_named_by_file_and_line(tmp_path, row, problem):
    (file := tmp_path / "gt.txt").write_text(f"1,1,0,0,5,5\n\n2,1,0,0,5,5\n{row}\n")
    with pytest.raises(DataError, match=rf"gt\.txt, line 4: .*({problem})"):
        read_tracks(file, is_truth=True)


@pytest.mark.parametrize(
    ("name", "text", "read", "line"),
    [
        (
            "first.txt",
            "1,1,x,0,5,5\n2,1,0,0,5,5\n",
            lambda file: read_tracks(file, is_truth=True),
            1,
        ),
        (
            "a.xml",
            '<Video>\n<Trajectory obj_id="1">\n<Frame frame_no="1"/></Trajectory></Video>',
            lambda file: read_tracks(file, is_truth=True),
            3,
        ),
        ("a.xml", "<Video>\n<Trajectory>", lambda file: read_tracks(file, is_truth=True), 2),
        (
            "a.jsonl",
            '{"frame": 1}\n{"frame": 2,\n',
            lambda file: read_tracks(file, is_truth=True),
            3,
        ),
        ("pairs.txt", "A 1 2\nA one B 2\n", read_pairs, 2),
        ("wider.txt", "a.jpg\n2\n1 2 3 4 0 0 0 0 0 0\nb.jpg\n", read_faces, 4),
    ],
)
def test_every_format_names_the_line(tmp_path, name, text, read, line):
    (tmp_path / name).write_text(text)
    with pytest.raises(DataError, match=f"{name}, line {line}:"):
        read(tmp_path / name)


def test_photos_match_by_the_end_of_their_paths():
    listed = ["/data/a/1.jpg", r"C:\data\b\1.JPG", "2"]
    found = positions(["b/1.jpg", "a/1", "x/2.png", "c/1.jpg"], listed)
    assert np.array_equal(found, [1, 0, 2, ABSENT])
    with pytest.raises(DataError, match="could be"):
        positions(["1"], listed)


def table_of(tmp_path, text):
    (tmp_path / "table.csv").write_text(text, "utf-8")
    return read_table(tmp_path / "table.csv", PATH)


@pytest.mark.parametrize("rows", ["a;1,250\nb;3", 'a;"1,250"\nb;0.5', "a;1.250\nb;0,5"])
def test_a_number_that_could_be_thousands_is_refused(tmp_path, rows):
    with pytest.raises(DataError, match=r"line 2: 1[.,]250 could be thousands"):
        table_of(tmp_path, f"path;x\n{rows}\n")


@pytest.mark.parametrize("rows", ["a;1,250\nb;0,5\nTotal;1,75", "a;1.250\nb;0.5\n```"])
def test_a_clear_fraction_is_read_and_a_footer_is_not(tmp_path, rows):
    assert table_of(tmp_path, f"path;x\n{rows}\n").numbers(("x",)).tolist() == [1.25, 0.5]


def test_one_person_typed_in_two_ways_is_one(tmp_path):
    table = table_of(tmp_path, "path,person\na,Al\xa0B\nb,Al  B\nc,12.0\nd,12\ne,007\n")
    assert table.text(PERSON).tolist() == ["Al B", "Al B", "12", "12", "007"]
