"""Tiny good files of every kind that whosin parses, each with the code that reads it."""

import functools
import io
import json
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms
from scipy.io import savemat

import whosin
from tests import clips
from tests.raws import dng, jxl_of_jpeg
from tests.support import HOPPER, ROOT, encoded
from whosin.datasets import people, pieces, pulse
from whosin.experiments import evaluate
from whosin.formats import xmp
from whosin.formats.timecode import Timecode
from whosin.imaging.align import CROP_SIDE
from whosin.imaging.orientation import Orientation
from whosin.media.photo import Photo, read_tags
from whosin.media.video import Video
from whosin.models.pack import BUILTIN, load_pack


@dataclass
class Seed:
    name: str
    content: bytes | str
    read: Callable[[Path], object]
    beside: dict[str, bytes | str] = field(default_factory=dict)
    """Other files that it needs, which stay whole."""


def read_photo(file):
    photo = Photo(file)
    assert photo.pixels().shape == (photo.height, photo.width, 3)
    photo.content_hash()
    if (tags := read_tags(file))[0]:
        xmp.read_regions(*tags)


def read_video(file):
    with Video(file) as video:
        for frame in video.frames():
            assert frame.pixels().shape == (frame.height, frame.width, 3)
            assert frame.end >= frame.time
            frame.glimpse()
        Timecode.starting_at(video.reel.timecode, video.reel.rate).label(frame.number)
        return video.content_hash(), video.fault


def read_sidecar(file):
    xmp.read_regions(file.read_bytes(), Orientation(True))
    xmp.read_regions(_with_a_region(file.read_bytes()), Orientation())


def read_pack(file):
    pack = load_pack(file.parent)
    return pack.thresholds.find_among(1000), pack.thresholds.covered.at(0.5)


def read_library(file):
    try:
        with whosin.Library(file) as library:
            people = library.people()
            whosin.to_json([people, library.cards(), library.failures(), library.questions()])
            for media in library.photos():
                whosin.to_json(library.scene(media.id))
            library.export(file.with_name("people.npz"), overwrite=True)
            library.name(people[-1].id if people else 1, "Zoë")
            library.undo()
    finally:
        for end in ("-wal", "-shm", "-journal"):
            Path(f"{file}{end}").unlink(missing_ok=True)


def check_library(file):
    with whosin.Library(file) as library:
        if not (report := library.check()).ok:
            raise whosin.LibraryError(report.damage[0])


def _libraries(read):
    """The released formats, brought up to date so that no network has to run."""
    seeds = []
    with tempfile.TemporaryDirectory() as folder:
        for released in sorted((ROOT / "tests/store").glob("format-[12].whosin")):
            with whosin.Library(shutil.copy(released, folder), models="builtin") as library:
                library.settle()
            with closing(sqlite3.connect(library.file)) as sql:
                # Small pages and small pictures leave more of the changes to all the rest.
                small = [encoded(Image.new("RGB", (CROP_SIDE, CROP_SIDE)), "JPEG", optimize=True)]
                sql.execute("UPDATE crop SET jpeg = ?", small)
                sql.execute("UPDATE body SET jpeg = ?", small)
                sql.commit()
                sql.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM")
            seeds.append(Seed("a.whosin", library.file.read_bytes(), read))
    return seeds


def _with_a_region(packet):
    boxes = np.array([[0.1, 0.2, 0.3, 0.4]])
    return xmp.with_regions(packet, ["Zoë"], boxes, Orientation(), (40, 30), [(None, boxes[0])])


def _photos(kind, *modes, **options):
    pillow_heif.register_heif_opener()
    small, exif = Image.open(HOPPER).resize((24, 32)), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2019:03:21 11:04:22"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # A profile has the time of its making.
    tags = {"xmp": _with_a_region(None), "icc_profile": profile[:24] + bytes(12) + profile[36:]}
    files = [encoded(small, kind, exif=exif.tobytes(), **tags)]
    files += [encoded(small.convert(mode), kind, **options) for mode in modes]
    return [Seed(f"a.{kind.lower()}", content, read_photo) for content in files]


def _raws():
    small = Image.open(HOPPER).resize((24, 24))
    return [Seed("a.dng", dng(small, 6, small.resize((n, n))), read_photo) for n in (8, 24)]


def _jpeg_xls():
    import imagecodecs

    small = Image.open(HOPPER).resize((24, 32))
    files = [imagecodecs.jpegxl_encode(np.asarray(small), lossless=on) for on in (True, False)]
    return [Seed("a.jxl", content, read_photo) for content in (*files, jxl_of_jpeg(small, 6))]


def _videos(*forms):
    seeds = []
    for suffix, codec, sounds in forms:
        (stream := io.BytesIO()).name = f"a.{suffix}"
        frames = [clips.scene(n // 2, size=(32, 32)) for n in range(4)]
        clips.write(stream, frames, codec=codec, sounds=sounds, fflags="+bitexact")
        seeds.append(Seed(stream.name, stream.getvalue(), read_video))
    return seeds


def _sidecars():
    microsoft = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
    xmlns:I="http://ns.microsoft.com/photo/1.2/t/RegionInfo#"
    xmlns:R="http://ns.microsoft.com/photo/1.2/t/Region#"><I:Regions><rdf:Bag>
    <rdf:li R:Rectangle="0.1, 0.2, 0.3, 0.4" R:PersonDisplayName="Al"/>
    </rdf:Bag></I:Regions></rdf:Description></rdf:RDF></x:xmpmeta>"""
    return [Seed("a.xmp", content, read_sidecar) for content in (_with_a_region(None), microsoft)]


def _packs():
    text = (BUILTIN / "pack.toml").read_text("utf-8")
    thresholds = "".join(re.findall(r"^\[thresholds.*?(?=^\[[^t]|\Z)", text, re.M | re.S))
    networks = re.sub(r"^\[(?!detector|embedder).*?(?=^\[|\Z)", "", text, flags=re.M | re.S)
    forms = f'base = "builtin"\n{thresholds}', networks + thresholds
    return [Seed("pack.toml", content, read_pack) for content in forms]


def _scored(kind, files, truth=None, result=None):
    """Take each of an evaluation's files in turn: by default the truth, and then the result."""
    truth, result = truth or next(iter(files)), result or list(files)[-1]

    def read(file, name):
        folder = file.parents[name.count("/")]
        return whosin.to_json(evaluate(kind, folder / truth, folder / result)[0].records())

    return [Seed(name, files[name], functools.partial(read, name=name), files) for name in files]


def _lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def _saved(save, **arrays):
    save(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


def _wider_list():
    def cell(*items):
        (column := np.empty((len(items), 1), object))[:, 0] = list(items)
        return column

    lists = {"file_list": cell(cell("1", "2")), "gt_list": cell(cell([[1]], [[1]]))}
    # The header has the time of its making.
    return b"MATLAB".ljust(116) + _saved(lambda stream: savemat(stream, lists))[116:]


_MOT = "1,1,0,0,10,10,1\n1,2,20,0,10,10,0\n2,1,1.5,0,10,10,1\n3,2,21,0,10,10,1\n"
_WIDER = "a/1.jpg\n1\n5 5 9 9 0 0 0 0 0 0\na/2.jpg\n1\n10 10 40 60 0 0 0 0 0 0\n"
_FOUND = "a/1\n1\n5 5 9 9 0.7\na/2\n2\n10 10 40 60 0.9\n200 10 40 60 0.5\n"
_BOXES = 'path,x1,y1,x2,y2,light\n"a.jpg",0,5,60,56,dark\nb.jpg,,,,,\nc.jpg,1,2,30,40,bright\n'
_PEOPLE = "path;person\na/a_0001.jpg;Zoë\na/a_0002.jpg;Zoë\nb/b_0001.jpg;Al\n"
_PHOTOS = ["a/a_0001.jpg", "a/a_0002.jpg", "b/b_0001.jpg"]
_VECTORS = [[1, 0], [1, 0.1], [0, 1]]
_FACE = {"box": [0, 5, 60, 56], "score": 0.9}


def _tracks():
    frames = "".join(
        f'<Frame frame_no="{n}" x="0" y="0" width="10" height="10"/>' for n in (1, 2, 3)
    )
    xml = (
        f'<?xml version="1.0" encoding="UTF-8"?><V><Trajectory obj_id="1">{frames}</Trajectory></V>'
    )
    own = _lines(*({"frame": n, "track": n, "person": 7, **_FACE} for n in (1, 2)))
    return _scored("tracking", {"gt.xml": xml, "own.jsonl": own})


def _tables():
    ages = {"a.csv": "path,age,gender\na,10,Female\nb,50,Male\n", "b.csv": "file;age\nb.jpg;47,5\n"}
    pairs = "first,second,same,score,fold\na,b,1,0.9,1\na,c,0,0.2,1\nb,c,0,0.5,2\nc,d,1,1,2\n"
    return [
        *_scored(
            "detection",
            {"a.csv": _BOXES, "b.tsv": "path\tx\ty\tw\th\tscore\na\t0\t5\t60\t50\t.9\n"},
        ),
        *_scored("grouping", {"a.csv": _PEOPLE, "b.csv": "path,group\na_0001,1\nb_0001,-1\n"}),
        *_scored("attributes", ages),
        *_scored("verification", {"a.csv": pairs}),
    ]


def _json_results():
    found = _lines({"path": "a.jpg", "width": 90, "height": 90, "faces": [_FACE, _FACE]})
    embedded = _lines(
        *(
            {"path": path, "width": 9, "height": 9, "faces": [_FACE | {"embedding": vector}] * 2}
            for path, vector in zip(_PHOTOS, _VECTORS, strict=True)
        )
    )
    groups = _lines({"id": 1, "appearances": [{"path": path, **_FACE} for path in _PHOTOS]})
    return [
        _scored("detection", {"a.csv": _BOXES, "b.jsonl": found})[1],
        _scored("identification", {"a.csv": _PEOPLE, "b.jsonl": embedded})[1],
        _scored("grouping", {"a.csv": _PEOPLE, "b.jsonl": groups})[1],
    ]


def _coco():
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 5, 60, 50]}
    truth = {
        "images": [{"id": 1, "file_name": "a.jpg"}, {"id": 2}],
        "categories": [{"id": 1, "name": "face"}],
        "annotations": [box | {"area": 3000, "iscrowd": 0}],
    }
    return _scored("detection", {"a.json": _lines(truth), "b.json": _lines([box | {"score": 1}])})


def _box_lists():
    lists = {f"wider_{level}_val.mat": _wider_list() for level in ("easy", "medium", "hard")}
    wider = {"wider_face_val_bbx_gt.txt": _WIDER, **lists, "found.txt": _FOUND}
    fddb = {"ellipseList.txt": "a/2\n1\n30 20 1.5708 30 40  1\n", "found.txt": _FOUND}
    return _scored("detection", wider)[:2] + _scored("detection", fddb)


def _pairs():
    vectors = {"e.npz": _saved(np.savez, paths=_PHOTOS, embeddings=_VECTORS)}
    lfw = {"pairs.txt": "2\t1\n" + "a\t1\t2\na\t1\tb\t1\n" * 2}
    ijb = {
        "s/c_face_tid_mid.txt": "".join(f"{path} {n} {n}\n" for n, path in enumerate(_PHOTOS)),
        "s/c_template_pair_label.txt": "0 1 1\n0 2 0\n1 2 0\n",
    }
    cfp = {
        "s/Pair_list_F.txt": f"1 {_PHOTOS[0]}\n",
        "s/Pair_list_P.txt": f"1 {_PHOTOS[1]}\n2 {_PHOTOS[2]}\n",
        "s/Split/FP/01/same.txt": "1,1\n",
        "s/Split/FP/01/diff.txt": "1,2\n",
    }
    return [
        *_scored("verification", lfw | vectors),
        *_scored("verification", ijb | vectors, "s")[:-1],
        *_scored("verification", cfp | vectors, "s")[:-1],
    ]


def _other_labels():
    listed = "person,gallery,probe,x1,y1,x2,y2\nAl,a.jpg,b.jpg,1,2,30,40\nBo,,c.jpg,,,,\n"

    def recordings(file):
        return pulse.read_recordings(file.parent)

    return [
        Seed("index.txt", "7 8 1 2 30 40 5 3\n7 9 -1 2 30 40 6 2\n", people.read_pipa),
        Seed("pieces.csv", listed, lambda file: pieces.read_pieces(file, file.parent)),
        Seed("ground_truth.txt", "0.1 0.5 -0.2\n60 61 62\n0 0.03 0.07\n", recordings),
        Seed("gtdump.xmp", "0,60,98,0.1\n33,61,98,0.5\n", recordings),
    ]


KINDS = {
    "jpeg": lambda: _photos("JPEG", "RGB", "L", "CMYK", progressive=True),
    "png": lambda: _photos("PNG", "RGBA", "P", "LA"),
    "heic": lambda: _photos("HEIF", "RGBA"),
    "avif": lambda: _photos("AVIF", "RGBA"),
    "webp": lambda: _photos("WEBP", "RGBA", "L", lossless=True),
    "tiff": lambda: _photos("TIFF", "P", "L", "F", compression="tiff_lzw"),
    "gif": lambda: _photos("GIF", "L"),
    "bmp": lambda: _photos("BMP", "P", "1"),
    "raw": _raws,
    "jxl": _jpeg_xls,
    "mp4": lambda: _videos(("mp4", "libx264", 1), ("mov", "libx265", 0), ("mov", "prores_ks", 0)),
    "matroska": lambda: _videos(("mkv", "libx264", 1), ("webm", "libvpx-vp9", 0)),
    "other-video": lambda: _videos(
        ("avi", "mpeg4", 0),
        ("ts", "libx264", 1),
        ("mpg", "mpeg2video", 0),
        ("flv", "flv", 0),
        ("wmv", "wmv2", 0),
    ),
    "xmp": _sidecars,
    "pack": _packs,
    "library": lambda: _libraries(read_library),
    "library-check": lambda: _libraries(check_library),
    "tables": _tables,
    "mot": lambda: _scored("tracking", {"gt.txt": _MOT, "result.txt": _MOT}),
    "other-tracks": _tracks,
    "json-results": _json_results,
    "coco": _coco,
    "box-lists": _box_lists,
    "pairs": _pairs,
    "other-labels": _other_labels,
}
