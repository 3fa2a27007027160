import io
import socket

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

import whosin
from tests import clips
from tests.clips import frames_of, scene
from whosin.imaging.orientation import Orientation
from whosin.media.frame import Frame
from whosin.media.kinds import kind_of
from whosin.media.video import Video

ROOMS = [scene(n // 10) for n in range(60)]


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


@given(st.integers(1, 8), st.integers(0, 5), st.integers(0, 3))
def test_an_orientation_turns_pixels_as_pillow_does_and_boxes_with_them(tag, x, y):
    stored = np.zeros((4, 6), np.uint8)
    stored[y, x] = 255
    image, turn = Image.fromarray(stored), Orientation.of_exif(tag)
    image.getexif()[ExifTags.Base.Orientation] = tag
    upright = ImageOps.exif_transpose(image)
    assert np.array_equal(turn.turn_pixels(stored), upright)
    assert np.array_equal(turn.inverse.turn_pixels(np.asarray(upright)), stored)
    box = turn.turn_boxes(np.array([[x, y, x + 1, y + 1]]) / (6, 4, 6, 4))
    assert box[0] * (upright.size * 2) == pytest.approx(upright.getbbox())


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_variable_rate_and_a_late_start_give_a_players_times(tmp_path, suffix):
    ticks = np.cumsum(np.random.default_rng(0).integers(1, 9, 60)) + 100
    frames = frames_of(clips.write(tmp_path / f"a{suffix}", ROOMS, rate=60, ticks=ticks.tolist()))
    assert [frame.time for frame in frames] == pytest.approx((ticks - ticks[0]) / 60, abs=0.001)
    assert [frame.end for frame in frames[:-1]] == [frame.time for frame in frames[1:]]


def test_recordings_joined_end_to_end_keep_counting(tmp_path):
    part = clips.write(tmp_path / "part.ts", ROOMS).read_bytes()
    (joined := tmp_path / "joined.ts").write_bytes(part * 2)
    assert [frame.time for frame in frames_of(joined)] == pytest.approx(np.arange(120) / 25)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_display_matrix_is_applied_once(tmp_path, degrees, mirrored):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    (frame,) = frames_of(clips.write(tmp_path / "a.mp4", ROOMS[:1], prepare=turn))
    shown = np.rot90(ROOMS[0], degrees // 90)[:, :: -1 if mirrored else 1]
    assert (frame.height, frame.width) == shown.shape[:2]
    assert difference(frame.pixels(), shown) < 3


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = 2

    (frame,) = frames_of(clips.write(tmp_path / "a.mp4", [ROOMS[0][:, ::2]], prepare=widen))
    assert difference(frame.pixels(), ROOMS[0]) < 3


def test_an_interlaced_frame_shows_one_moment(tmp_path):
    fields = ROOMS[0].copy()
    fields[1::2] = ROOMS[10][1::2]

    def interlace(stream):
        stream.cctx.pix_fmt = "yuv422p"
        stream.cctx.flags |= av.codec.context.Flags.interlaced_dct

    (frame,) = frames_of(clips.write(tmp_path / "a.mp4", [fields], prepare=interlace))
    assert difference(frame.pixels(), ROOMS[0]) < 4


def test_ten_bit_hevc_looks_like_eight(tmp_path):
    def deepen(stream):
        stream.cctx.pix_fmt = "yuv420p10le"

    frames = frames_of(clips.write(tmp_path / "a.mov", ROOMS[:3], codec="libx265", prepare=deepen))
    assert difference(frames[0].pixels(), ROOMS[0]) < 3


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_video_that_breaks_off_gives_its_start_and_says_where(tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    file = clips.write(tmp_path / name, [scene(n) for n in range(100)], **options)
    with Video(file) as whole:
        assert (len(list(whole.frames())), whole.fault) == (100, None)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with Video(file) as video:
        assert 35 < len(list(video.frames())) < 65
    assert video.fault.startswith(
        ("the video breaks off at 00:00:01", "the video breaks off at 00:00:02")
    )


def test_empty_and_sound_only_files_get_one_line(command, tmp_path):
    (tmp_path / "empty.mp4").touch()
    with av.open(tmp_path / "sound.mp4", "w") as output:
        stream = output.add_stream("aac", 8000, layout="mono")
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        sound.sample_rate = 8000
        output.mux(stream.encode(sound) + stream.encode(None))
    for name, reason in [("empty.mp4", "the file is empty"), ("sound.mp4", "sound but no picture")]:
        result = command("track", tmp_path / name)
        assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
        assert reason in result.err


def test_a_playlist_is_not_followed(tmp_path):
    clips.write(tmp_path / "real.ts", ROOMS)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/real.ts"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"
        lists = {
            "near.m3u8": playlist.format("real.ts"),
            "far.m3u8": playlist.format(address),
            "list.mp4": "ffconcat version 1.0\nfile real.ts\n",
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(whosin.VideoError, match="playlist is not followed"):
                whosin.track(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_videos_are_known_by_content(tmp_path):
    for suffix in (".mp4", ".mkv", ".avi", ".ts"):
        file = clips.write(tmp_path / f"a{suffix}", ROOMS[:3])
        assert kind_of(file.rename(tmp_path / "nameless")) == "video"
    (tmp_path / "code.ts").write_text("G" * 1000)
    Image.new("RGB", (8, 8)).save(stream := io.BytesIO(), "JPEG")
    (tmp_path / "photo.mov").write_bytes(stream.getvalue())
    assert (kind_of(tmp_path / "code.ts"), kind_of(tmp_path / "photo.mov")) == (None, "photo")


@pytest.mark.parametrize("width", [1080, 854, 90])
def test_a_width_that_is_no_multiple_of_sixteen_keeps_its_size_and_its_picture(tmp_path, width):
    picture = np.zeros((64, width, 3), np.uint8)
    picture[:, width - 20 :] = 255
    with Video(clips.write(tmp_path / "a.mp4", [picture] * 2)) as video:
        pixels = next(video.frames()).pixels()
    assert pixels.shape == picture.shape
    assert abs(int((pixels[32, :, 1] > 128).argmax()) - (width - 20)) <= 1


@pytest.mark.parametrize("tag", ["colorspace", "color_primaries", "color_trc"])
def test_a_colour_tag_with_any_code_is_shown(tmp_path, tag):
    file = clips.write(tmp_path / "a.mkv", [np.full((32, 32, 3), 100, np.uint8)])
    (frame,) = clips.frames_of(file)
    for code in range(1, 24):
        setattr(frame.stored, tag, code)
        assert Frame(frame.stored, frame.screen, 1, 0).pixels() == pytest.approx(100, abs=3)
