"""A family archive's owner, in a real browser."""

import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests import clips
from tests.parties import NOON, faceless, save_taken
from tests.support import BIDEN, COLLINS, SAMPLES, SPEECH, TWO_PEOPLE, encoded, head, person_in
from tests.synthetic import add_photos, looks

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, server):
    page, faults = browser.new_page(base_url=str(server.base_url)), []
    page.on("pageerror", lambda error: faults.append(error))
    ours = str(server.base_url), f"blob:{server.base_url}"
    page.on("request", lambda r: r.url.startswith(ours) or faults.append(r.url))
    page.goto(f"/#token={server.token}")
    yield page
    page.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def give_name(page, name):
    page.get_by_role("dialog").get_by_label("Name").fill(name)
    page.keyboard.press("Enter")


def test_scan_name_split_reject_undo_search_and_seek(page, album, library):
    clips.write(album / "party.mp4", clips.shot(0, COLLINS, 25) + clips.shot(1, BIDEN, 50))
    page.get_by_role("link", name="Add a folder").click()
    page.get_by_label("Folder", exact=True).fill(str(album))
    press(page, "Scan")
    tiles, name = page.locator(".tile"), "<b>Barack</b> & Zoë"
    expect(tiles).to_have_count(3)
    expect(page.get_by_role("status")).to_contain_text("Read 11 files")

    press(page, "Add a name")
    give_name(page, name)
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(tiles).to_have_count(5)

    page.get_by_label("Select obama-speech.jpg").check()
    press(page, "Not this person")
    expect(tiles).to_have_count(4)
    page.get_by_label("Select obama-blue-room.jpg").check()
    press(page, "Split off")
    # The same picture within another photo follows.
    expect(tiles).to_have_count(2)
    for count in (4, 5):
        page.keyboard.press("Control+z")
        expect(tiles).to_have_count(count)

    page.get_by_role("link", name="Search").click()
    page.locator("input[type=file]").set_input_files(SPEECH)
    expect(page.locator(".result h2")).to_have_text(name)
    expect(page.locator(".result")).to_contain_text("by face")

    page.locator("input[type=file]").set_input_files(COLLINS)
    page.get_by_role("link", name="party.mp4").click()
    biden = person_in(library, BIDEN.name).label
    page.get_by_role("button", name=f"{biden} from 0:01").click()
    expect(page.locator(".box:visible")).to_have_text(biden)
    assert page.evaluate("document.querySelector('video').currentTime") == pytest.approx(
        1, abs=0.04
    )


def test_review_by_keyboard_merge_and_tag(page, library):
    library.scan(SAMPLES)
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".lineup .face")).to_have_count(5)
    page.keyboard.press("e")
    give_name(page, "Barack")
    expect(page.locator(".lineup .face")).to_have_count(2)
    page.keyboard.press("h")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert [(p.name, p.hidden) for p in library.people()[:2]] == [("Barack", False), (None, True)]

    page.goto("/#/people?shelf=passing")
    page.locator(".tile input").first.check()
    page.locator(".tile a").last.click()
    press(page, "Merge")
    expect(page.get_by_text("Nobody here")).to_be_visible()

    page.goto(f"/#/media/{library.media(SAMPLES / 'cat.jpg').id}")
    stage = page.locator(".layer").bounding_box()
    page.mouse.move(stage["x"] + stage["width"] / 4, stage["y"] + 50)
    page.mouse.down()
    page.mouse.move(stage["x"] + stage["width"] / 2, stage["y"] + 200)
    page.mouse.up()
    give_name(page, "Tom")
    expect(page.locator("button.box")).to_have_text("Tom")
    width = library.scene(SAMPLES / "cat.jpg").width
    assert library.person("Tom").appearances[0].box[::2] == pytest.approx(
        (width / 4, width / 2), abs=2
    )


def test_every_view_fits_a_phone_and_a_stranger_is_asked_for_the_token(page, library):
    library.scan(SAMPLES)
    page.set_viewport_size({"width": 360, "height": 700})
    views = {"person/1": "Person 1", "people": "People", "photos": "Photos", "media/1": "jpg"}
    for view, title in (views | {"review": "Review", "search": "Search", "folders": "Add"}).items():
        page.goto(f"/#/{view}")
        expect(page).to_have_title(re.compile(title))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.get_by_text("This library is private")).to_be_visible()


def test_confirm_someone_who_is_turned_away_and_add_a_person(page, library, tmp_path):
    (folder := tmp_path / "launch").mkdir()
    save_taken(Image.open(COLLINS), folder / "front.jpg", NOON)
    save_taken(faceless(COLLINS), folder / "back.jpg", NOON.replace(minute=5))
    library.scan(folder)
    _, back = library.name(person_in(library, "front.jpg").id, "Eileen").appearances
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_text("by their clothes at one event")).to_be_visible()

    page.goto(f"/#/media/{back.media}")
    expect(page.get_by_text("suggested by clothes")).to_be_visible()
    page.get_by_text("Eileen?", exact=True).dispatch_event("click")
    press(page, "Confirm")
    expect(page.get_by_text("chosen by you")).to_be_visible()
    press(page, "Add a person")
    give_name(page, "Dan")
    expect(page.locator(".present")).to_contain_text("Dan")
    expect(page.locator(".layer")).not_to_contain_text("Dan")


def test_the_place_in_a_long_grid_outlasts_a_decision_and_a_visit(page, library):
    rng = np.random.default_rng(0)
    add_photos(library.file, looks(rng, 150), jpeg=encoded(head(BIDEN, 64), "JPEG"))
    library.settle()
    page.goto("/#/people?shelf=passing")
    tiles = page.locator(".tile")
    for count in (60, 120):
        tiles.nth(count - 1).scroll_into_view_if_needed()
    tiles.nth(140).get_by_role("link").click()
    expect(page.get_by_role("button", name="Forget")).to_be_visible()
    page.go_back()
    expect(tiles.nth(140)).to_be_in_viewport()
    tiles.nth(140).get_by_role("checkbox").check()
    press(page, "Hide")
    expect(tiles).to_have_count(149)
    expect(tiles.nth(140)).to_be_in_viewport()


def test_step_through_a_persons_photos_and_share_one_with_the_others_blurred(page, library):
    library.scan(BIDEN, TWO_PEOPLE)
    joe = library.name(person_in(library, BIDEN.name).id, "Joe")
    page.goto(f"/#/person/{joe.id}")
    page.get_by_role("link", name=BIDEN.name, exact=True).click()
    expect(page.locator(".step")).to_have_count(1)
    page.keyboard.press("ArrowRight" if page.locator(".next").count() else "ArrowLeft")
    expect(page.get_by_role("heading", level=1)).to_have_text(TWO_PEOPLE.name)

    press(page, "Blur faces…")
    page.get_by_role("dialog").get_by_label("Joe").check()
    press(page, "Blur")
    with page.expect_download() as download:
        press(page, "Download")
    assert [hit.name for hit in library.find(download.value.path()) if hit.person] == ["Joe"]
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Joe")
