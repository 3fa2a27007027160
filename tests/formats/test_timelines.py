from fractions import Fraction

import opentimelineio as otio
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whosin
from tests.clips import NTSC, NTSC_FILM
from whosin.formats.timecode import Timecode, seconds_of
from whosin.formats.timelines import Cue, srt, webvtt

COUNTS = [(NTSC, True), (NTSC * 2, True), (NTSC, False), (NTSC_FILM, False), (Fraction(25), False)]


@given(st.sampled_from(COUNTS), st.integers(0, 900_000), st.integers(0, 20_000))
def test_timecode_agrees_with_opentimelineio(count, first, later):
    rate, drops = count

    def label(frame):
        return otio.opentime.RationalTime(frame, float(rate)).to_timecode(float(rate), drops)

    assert Timecode.starting_at(label(first), rate).label(later) == label(first + later)


def test_times_are_read_as_people_type_them():
    assert {seconds_of(t) for t in (62.5, "62.5", " 62,5", "1:02.5", "00:01:02.500")} == {62.5}
    for unclear in ("", "soon", "-1", "01:00:00:12"):
        with pytest.raises(whosin.UsageError, match="no time"):
            seconds_of(unclear)


def test_subtitles_show_who_is_there_together_and_names_stay_text():
    cues = [Cue(0, 1, "<i>A&B"), Cue(1, 3, "<i>A&B"), Cue(2, 3601, "{\\an8}Zoë -->")]
    assert webvtt(cues, None, "").split("\n\n") == [
        "WEBVTT",
        "00:00:00.000 --> 00:00:02.000\n&lt;i&gt;A&amp;B",
        "00:00:02.000 --> 00:00:03.000\n&lt;i&gt;A&amp;B, {\\an8}Zoë --&gt;",
        "00:00:03.000 --> 01:00:01.000\n{\\an8}Zoë --&gt;\n",
    ]
    text = srt(cues, None, "")
    assert (text.count("-->"), "<i" in text, "{\\" in text) == (3, False, False)
    assert text.replace("\u2060", "").endswith("3\n00:00:03,000 --> 01:00:01,000\n{\\an8}Zoë -->\n")
