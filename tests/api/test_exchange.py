import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import ExifTags, Image

import whosin
from tests.support import BIDEN, COLLINS, HOPPER, PORTRAIT, SPEECH, TWO_PEOPLE, seen_in
from whosin.imaging.orientation import Orientation

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
SIDECAR = """<?xpacket begin='\ufeff'?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5"
 xmlns:r="http://www.metadataworkinggroup.com/schemas/regions/"
 xmlns:a="http://ns.adobe.com/xmp/sType/Area#">
<r:Regions><rdf:Description><r:RegionList><rdf:Bag>{}</rdf:Bag></r:RegionList></rdf:Description>
</r:Regions></rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end='w'?>"""
OBAMA, BACKGROUND = (0.54, 0.23, 0.3, 0.32), (0.1, 0.8, 0.1, 0.1)


def sidecar(*regions):
    area = '<r:Area a:x="{}" a:y="{}" a:w="{}" a:h="{}"/>'
    item = (
        '<rdf:li><rdf:Description r:Name="{}" r:Type="{}">' + area + "</rdf:Description></rdf:li>"
    )
    return SIDECAR.format("".join(item.format(n, k, *a) for n, k, a in regions))


def exiftool(file):
    output = subprocess.run(
        ["exiftool", "-j", "-n", "-struct", file], capture_output=True, check=True
    )
    return json.loads(output.stdout)[0]


def turned(photo, tag, file):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = tag
    stored = Orientation.of_exif(tag).inverse.turn_pixels(np.asarray(Image.open(photo)))
    Image.fromarray(stored).save(file, exif=exif)
    return file


def named(library):
    return sorted(
        (p.name, a.path.name)
        for p in library.people()
        if p.name
        for a in p.appearances
        if a.confirmed
    )


@needs_exiftool
@pytest.mark.parametrize("tag", range(1, 9))
def test_regions_go_out_and_come_back_in_every_orientation(library, tmp_path, tag):
    photo, name = turned(TWO_PEOPLE, tag, tmp_path / "a.jpg"), "Zoë <&\"']]>"
    library.scan(photo)
    seen = seen_in(library, "a.jpg")
    library.assign(seen.id, to=name)
    assert library.export_sidecars(None).written == 1
    info, stored = exiftool(tmp_path / "a.jpg.xmp")["RegionInfo"], Image.open(photo)
    (region,) = info["RegionList"]
    assert (region["Name"], info["AppliedToDimensions"]["W"]) == (name, stored.width)
    # Found in the pixels as they are stored, without our own idea of orientation.
    x, y, w, h = np.multiply([region["Area"][key] for key in "XYWH"], stored.size * 2)
    cut = np.asarray(stored.crop((x - w, y - h, x + w, y + h)))
    assert whosin.verify(cut, PORTRAIT).same
    with whosin.Library(tmp_path / "other") as other:
        other.import_names(photo)
        assert [seen.box for seen in other.person(name).appearances] == [seen.box]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_regions_merge_by_overlap_in_any_order_and_any_number_of_times(library, tmp_path, encoding):
    (folder := tmp_path / "photos").mkdir()
    photo = shutil.copy(PORTRAIT, folder / "a.jpg")
    (folder / "a.xmp").write_text(sidecar(("Bärack", "Face", OBAMA)), encoding)
    library.scan(photo, SPEECH)
    library.import_names(folder)
    more = (
        ("Bärack", "Face", OBAMA),
        ("Back", "Face", BACKGROUND),
        ("Bo", "Pet", (0.8, 0.8, 0.1, 0.1)),
    )
    (folder / "a.xmp").write_text(sidecar(*more), encoding)
    for _ in range(2):
        assert library.import_names(folder).faces == 3
    assert named(library) == [("Back", "a.jpg"), ("Bärack", "a.jpg")]
    assert len(library.person("Bärack").appearances) == 2


def test_an_import_does_not_overrule_the_user_or_bring_back_the_forgotten(library, tmp_path):
    photo = shutil.copy(PORTRAIT, tmp_path / "a.jpg")
    (tmp_path / "a.jpg.xmp").write_text(
        sidecar(("Wrong", "Face", OBAMA), ("Back", "Face", BACKGROUND))
    )
    library.import_names(photo)
    library.assign(library.person("Wrong").appearances[0].id, to="Barack")
    library.forget("Back")
    library.import_names(photo)
    assert (named(library), "Back" in library.names().values()) == ([("Barack", "a.jpg")], False)


def test_a_malformed_sidecar_is_named_and_entities_are_not_read(library, tmp_path):
    (tmp_path / "secret.txt").write_text("Secret")
    shutil.copy(HOPPER, tmp_path / "b.jpg")
    (tmp_path / "b.jpg.xmp").write_text("<x>\n<y></x>")
    shutil.copy(PORTRAIT, tmp_path / "a.jpg")
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]><x:xmpmeta'
    text = sidecar(("", "Face", OBAMA)).replace("<x:xmpmeta", entity).replace('r:Name=""', "")
    (tmp_path / "a.jpg.xmp").write_text(text.replace("<r:Area", "<r:Name>&e;</r:Name><r:Area"))
    (failure,) = library.import_names(tmp_path, source="regions").failures
    assert (failure.path.name, failure.reason) == ("b.jpg", "its XMP is malformed at line 2")
    assert library.names() == {}
    library.assign(seen_in(library, "b.jpg").id, to="Grace")
    assert len(library.export_sidecars(None).failures) == 1
    assert (tmp_path / "b.jpg.xmp").read_text() == "<x>\n<y></x>"


@needs_exiftool
def test_export_keeps_other_fields_spares_the_photos_folder_and_omits_suggestions(
    library, tmp_path, command
):
    (folder := tmp_path / "photos").mkdir()
    regions = ("Old", "Face", OBAMA), ("Bo", "Pet", BACKGROUND)
    (folder / "a.jpg.xmp").write_text(sidecar(*regions), "utf-8")
    library.scan(shutil.copy(PORTRAIT, folder / "a.jpg"))
    library.name(1, "Barack")
    library.scan(shutil.copy(SPEECH, folder / "b.jpg"))
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert command("export", "--xmp", tmp_path / "out", "--library", library.file).code == 0
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    (written,) = (tmp_path / "out").iterdir()
    tags = exiftool(written)
    assert (tags["Rating"], [r["Name"] for r in tags["RegionInfo"]["RegionList"]]) == (
        5,
        ["Barack", "Bo"],
    )
    library.reject(seen_in(library, "a.jpg").id)
    library.export_sidecars(tmp_path / "out")
    assert [region["Name"] for region in exiftool(written)["RegionInfo"]["RegionList"]] == ["Bo"]


def test_other_tools_regions_land_on_their_faces(library, research_data):
    library.import_names(research_data / "data/formats")
    found = {(p.name, a.path.name): a for p in library.people() if p.name for a in p.appearances}
    photos = ["portrait.jpg", "portrait-orientation-6.jpg"]
    wanted = [(f"{name} Curie", photo) for name in ("Marie", "Pierre") for photo in photos]
    assert found.keys() == {*wanted, ("Bill Murray", "metadata-extractor-dotnet issue 51.jpg")}
    assert all(library.crop(seen) and seen.confirmed for seen in found.values())
    assert all(found["Marie Curie", p].box[2] < found["Pierre Curie", p].box[0] for p in photos)


@pytest.fixture
def dated(library, tmp_path):
    photos = {
        "2019/a.jpg": PORTRAIT,
        "2019/b.jpg": TWO_PEOPLE,
        "2021/a.jpg": BIDEN,
        "2021/c.jpg": COLLINS,
    }
    for name, photo in photos.items():
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
            f"{name[:4]}:12:31 23:00:00"
        )
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.open(photo).save(tmp_path / "in" / name, exif=exif)
    library.scan(tmp_path / "in")
    library.name(library.find(PORTRAIT)[0].person, "Barack")
    library.name(library.find(BIDEN)[0].person, "Joe")
    return library


def test_photos_by_people_date_and_folder(dated, tmp_path):
    def listed(*who, **options):
        return {f"{m.path.parent.name}/{m.path.stem}" for m in dated.photos(*who, **options)}

    assert listed("Barack", "Joe") == {"2019/b"}
    assert listed("Barack", "Joe", match="any") == {"2019/a", "2019/b", "2021/a"}
    assert listed("Joe", match="only") == listed("Joe", since="2020") == {"2021/a"}
    assert listed(until="2019-12-31") == listed(folder=tmp_path / "in/2019") == {"2019/a", "2019/b"}
    assert listed(until="2019-11") == set()


def test_copies_keep_namesakes_apart_and_replace_nothing(dated, tmp_path, command):
    export = ("export", "--copy", tmp_path / "out", "Barack", "Joe", "--match", "any")
    assert command(*export, "--library", dated.file).code == 0
    assert (tmp_path / "out/2021/a.jpg").read_bytes() == (tmp_path / "in/2021/a.jpg").read_bytes()
    (tmp_path / "out/2019/a.jpg").write_text("edited")
    assert command(*export, "--library", dated.file).code == 1
    assert (tmp_path / "out/2019/a.jpg").read_text() == "edited"
    assert len(list((tmp_path / "out").rglob("*.*"))) == 3


def test_json_and_arrays_hold_the_same_rows(dated, tmp_path):
    for name in ("a.json", "a.npz"):
        assert dated.export(tmp_path / name, "Joe").written == 2
    rows, arrays = json.loads((tmp_path / "a.json").read_text()), np.load(tmp_path / "a.npz")
    assert [row["path"] for row in rows] == arrays["paths"].tolist()
    assert (arrays["embeddings"] @ whosin.embed(BIDEN)[0].embedding).min() > 0.7
