import av
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

import whosin
from tests import clips
from tests.clips import frames_of, scene, shot
from tests.support import BIDEN, COLLINS, PORTRAIT, SPEECH, TWO_PEOPLE
from whosin.api import blurring
from whosin.media.video import Video

LEFT, RIGHT = (75, 95, 135, 175), (325, 95, 385, 175)


def pair(left=SPEECH, right=COLLINS):
    return scene(1, (left, 150, 30, 60), (right, 150, 280, 60))


@pytest.fixture
def film(tmp_path):
    return clips.write(tmp_path / "film.mp4", [pair()] * 20)


def changed(source, target, box):
    """Say for each frame whether a box has lost its picture."""
    left, top, right, bottom = map(round, box)
    before, after = (
        np.array([frame.pixels()[top:bottom, left:right] for frame in frames_of(file)], int)
        for file in (source, target)
    )
    return (np.abs(before - after).mean(axis=(1, 2, 3)) > 10).tolist()


@pytest.mark.parametrize(
    ("wish", "left", "right"),
    [({}, True, True), ({"only": PORTRAIT}, True, False), ({"except_": PORTRAIT}, False, True)],
)
def test_everyone_only_and_except(film, tmp_path, wish, left, right):
    report = whosin.blur(film, tmp_path / "out.mp4", **wish)
    assert (report.covered, report.spared, report.check) == (left + right, 2 - left - right, ())
    assert changed(film, report.path, LEFT) == [left] * 20
    assert changed(film, report.path, RIGHT) == [right] * 20
    faces = [whosin.embed(frame.pixels(), min_score=0.2) for frame in frames_of(report.path)[::5]]
    likeness = [(f.embeddings @ whosin.embed(SPEECH)[0].embedding).max(initial=0) for f in faces]
    assert [value > 0.3 for value in likeness] == [not left] * 4


def test_a_mirror_image_is_covered_too_and_spared_only_once(tmp_path):
    frame = pair()
    mirrored = np.hstack([frame[:, :240], frame[:, 239::-1]])
    film = clips.write(tmp_path / "film.mp4", [mirrored] * 10)
    assert whosin.blur(film, tmp_path / "a.mp4", only=PORTRAIT).covered == 2
    assert whosin.blur(film, tmp_path / "b.mp4", except_=PORTRAIT).spared == 1


def test_a_face_too_small_to_tell_is_covered(tmp_path):
    film = clips.write(tmp_path / "film.mp4", [scene(1, (BIDEN, 44, 200, 100))] * 10)
    assert whosin.blur(film, tmp_path / "out.mp4", only=COLLINS).covered == 1


def test_gaps_are_filled_both_ways_and_listed_but_a_cut_stops_a_cover(tmp_path):
    seen = scene(1, (COLLINS, 100, 190, 80))
    lost = seen.copy()
    lost[100:165, 215:265] = np.random.default_rng(0).integers(60, 220, (65, 50, 1))
    frames = [lost] * 8 + [seen] * 10 + [lost] * 35 + [seen] * 10 + [np.flipud(scene(5))] * 10
    film = clips.write(tmp_path / "film.mp4", frames)
    report = whosin.blur(film, tmp_path / "out.mp4")
    assert changed(film, report.path, (220, 110, 260, 160)) == [True] * 63 + [False] * 10
    (stretch,) = report.check
    assert (stretch.start, stretch.end) == pytest.approx((0.72, 2.12), abs=0.05)


def test_the_users_corrections_are_obeyed(film, library, tmp_path):
    library.scan(film)
    obama, collins = (library.find(photo, faces=True)[0].appearance for photo in (SPEECH, COLLINS))
    library.assign(obama.id, to="Anonymous")
    _, later = library.split(collins.id, at=0.4)
    library.assign(later.id, to="Anonymous")
    library.tag(film, "Anonymous", (200, 0, 260, 50), start=0.2, end=0.6)
    only = whosin.blur(film, tmp_path / "a.mp4", only="Anonymous", library=library.file).path
    assert changed(film, only, RIGHT)[10:] == [True] * 10
    covers = [frame.pixels()[:50, 200:260] for frame in frames_of(only)]
    plain = frames_of(film)[0].pixels()[:50, 200:260].astype(int)
    assert [np.abs(plain - c).max() > 9 for c in covers] == [5 <= n < 15 for n in range(20)]


def test_the_users_word_spares_a_face_that_the_networks_would_cover(film, library, tmp_path):
    library.scan(film, BIDEN)
    library.name(library.find(BIDEN)[0].person, "Host")
    track = library.find(COLLINS, faces=True)[0].appearance
    library.assign(library.split(track.id, at=0.4)[1].id, to="Host")
    report = whosin.blur(film, tmp_path / "a.mp4", except_="Host", library=library.file)
    assert changed(film, report.path, RIGHT)[10:] == [False] * 10
    assert changed(film, report.path, LEFT) == [True] * 20


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mov", "libx265", "yuv420p10le"),
        ("a.mov", "prores_ks", "yuv422p10le"),
        ("a.mp4", "libx264", "yuv420p"),
    ],
)
def test_all_that_an_editor_relies_on_is_kept_and_nothing_private(tmp_path, name, codec, pixels):
    def prepare(stream):
        stream.cctx.pix_fmt, stream.cctx.sample_aspect_ratio = pixels, 2
        stream.cctx.colorspace = stream.cctx.color_primaries = 9
        stream.cctx.color_trc = 18
        stream.set_display_rotation(-90)
        stream.metadata["timecode"] = "10:00:00:05"
        stream.container.metadata.update(location="+48.8577+002.2950/", title="Secret")

    frames = [np.rot90(scene(1, (COLLINS, 200, 30, 250), size=(272, 480)))[:, ::2]] * 8
    ticks = [0, 1, 2, 5, 6, 9, 10, 11]
    film = clips.write(tmp_path / name, frames, ticks=ticks, codec=codec, sounds=2, prepare=prepare)

    def facts(file):
        with Video(file) as video:
            items = list(video.frames_and_sound())
            sound = sorted(
                (p.stream_index, p.pts, bytes(p)) for p in items if isinstance(p, av.Packet)
            )
            frames = [item for item in items if not isinstance(item, av.Packet)]
            stored, codec = frames[0].stored, video.stream.cctx.name
            colour = stored.colorspace, stored.color_primaries, stored.color_trc, stored.format.name
            times = [round(frame.time, 4) for frame in frames]
            return sound, times, colour, codec, stored.rotation, video.pixel_aspect, video.timecode

    out = whosin.blur(film, tmp_path / f"out-{name}").path
    assert facts(out) == facts(film)
    assert changed(film, out, (90, 300, 170, 400)) == [True] * 8
    assert [b"Secret" in file.read_bytes() for file in (film, out)] == [True, False]
    with av.open(film) as before, av.open(out) as after:
        assert ("location" in before.metadata, "location" in after.metadata) == (True, False)


def test_a_blurred_photo_is_upright_and_keeps_only_its_colour_profile(command, tmp_path):
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "Secret"
    turned = Image.open(TWO_PEOPLE).rotate(90, expand=True)
    turned.save(tmp_path / "a.jpg", exif=exif, xmp=b"Secret", comment="Secret", icc_profile=profile)
    for name in ("b.jpg", "b.png", "b.tif", "b.heic", "b.webp"):
        result = command("blur", tmp_path / "a.jpg", tmp_path / name, "--except", BIDEN, "--json")
        assert result.lines[0]["spared"] == 1
        assert b"Secret" not in (tmp_path / name).read_bytes()
        out = Image.open(tmp_path / name)
        assert (out.size, out.info["icc_profile"]) == (Image.open(TWO_PEOPLE).size, profile)
    assert whosin.verify(tmp_path / "b.jpg", BIDEN).same
    assert len(whosin.detect(tmp_path / "b.jpg")) == 1


def test_an_input_is_never_overwritten_and_another_file_only_on_request(film, tmp_path):
    (tmp_path / "link.mp4").hardlink_to(film)
    (tmp_path / "old.mp4").write_text("precious")
    before = film.read_bytes()
    for target in (film, tmp_path / "link.mp4"):
        with pytest.raises(whosin.UsageError, match="is an input"):
            whosin.blur(film, target, overwrite=True)
    with pytest.raises(whosin.UsageError, match="exists"):
        whosin.blur(film, tmp_path / "old.mp4")
    assert (film.read_bytes(), (tmp_path / "old.mp4").read_text()) == (before, "precious")


def test_a_failed_blur_leaves_nothing(tmp_path, monkeypatch):
    film = clips.write(tmp_path / "film.mkv", shot(0, COLLINS, 50), sounds=1)
    (broken := tmp_path / "broken.mkv").write_bytes(film.read_bytes()[: film.stat().st_size // 2])
    with pytest.raises(whosin.VideoError, match="breaks off"):
        whosin.blur(broken, tmp_path / "out.mkv")
    with pytest.raises(whosin.UsageError, match="cannot hold this video's sound"):
        whosin.blur(film, tmp_path / "out.webm")
    with pytest.raises(whosin.UsageError, match="no library to look a name up in"):
        whosin.blur(film, tmp_path / "out.mkv", only="Eileen")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(blurring, "obscure", interrupt)
    with pytest.raises(KeyboardInterrupt):
        whosin.blur(film, tmp_path / "out.mkv")
    assert set(tmp_path.iterdir()) == {film, broken}
