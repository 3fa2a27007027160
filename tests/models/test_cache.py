import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosin.models import cache
from whosin.models.cache import cached, is_cached


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache/compiled"


def test_a_thing_is_made_once_for_each_key():
    assert [cached(key, made.encode) for key, made in ["ax", "by", "az"]] == [b"x", b"y", b"x"]


@given(st.integers(0, 38), st.binary(max_size=8), st.booleans())
def test_a_damaged_entry_is_made_again(folder, place, junk, is_cut):
    cached("key", lambda: b"content")
    (file,) = folder.iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:place] + junk + (b"" if is_cut else whole[place + 1 :]))
    assert cached("key", lambda: b"content") == b"content"
    assert file.read_bytes() == whole


def test_an_entry_under_another_name_is_not_believed(folder):
    cached("one", lambda: b"1")
    cached("two", lambda: b"2")
    first, second = folder.iterdir()
    first.write_bytes(second.read_bytes())
    assert (cached("one", lambda: b"1"), cached("two", lambda: b"2")) == (b"1", b"2")


def test_a_cache_that_cannot_be_written_costs_only_time(folder):
    folder.parent.write_text("a file is in the way")
    assert cached("key", lambda: b"content") == b"content"
    assert not is_cached("key")


def test_a_read_only_cache_is_still_read(monkeypatch):
    def refuse(*_):
        raise PermissionError

    cached("key", lambda: b"old")
    monkeypatch.setattr(os, "utime", refuse)
    assert cached("key", lambda: b"new") == b"old"


def test_writers_at_once_get_whole_entries_while_the_cache_overflows(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 350_000)

    def is_right(turn):
        content = bytes([turn % 7]) * 100_000
        return cached(turn % 7, lambda: content) == content

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_right, range(200)))
    cached("last", bytes)
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 350_000


def test_the_longest_unused_makes_room(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 300)
    for key in "ab":
        cached(key, lambda: bytes(100))
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    for key in "ac":
        cached(key, lambda: bytes(100))
    assert [is_cached(key) for key in "abc"] == [True, False, True]
