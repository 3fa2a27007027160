import io
import json
import shutil
import socket
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
from PIL import Image

import whosin
from tests import clips
from tests.support import COLLINS, HOPPER, PORTRAIT, SAMPLES, SPEECH, person_in, seen_in
from whosin.web.guard import MAX_UPLOAD_BYTES, Keys


def as_json(result):
    return json.loads(whosin.to_json(result))


def finished_scan(server):
    while (state := server.get("/api/scan").json())["running"]:
        time.sleep(0.05)
    return state


def test_the_routes_answer_as_python_does(server, library, album):
    (album / "empty.jpg").touch()
    server.post("/api/scan", json={"path": f' "{album}"', "exclude": ["cat.*"]})
    assert finished_scan(server)["report"]["scanned"] == 9
    assert server.get("/api/failures").json() == as_json(library.failures())
    # Ids depend on when grouping first ran during the scan.
    barack = person_in(library, PORTRAIT.name).id
    named = server.post("/api/name", json={"person": barack, "name": "Zoë"}).json()
    assert named == as_json(library.person("Zoë"))
    assert server.get("/api/people").json() == as_json(library.people())
    assert server.get("/api/cards").json() == as_json(library.cards())
    photo, other = PORTRAIT.read_bytes(), SPEECH.read_bytes()
    for verb, call in [("detect", whosin.detect), ("embed", whosin.embed), ("find", library.find)]:
        assert server.post(f"/api/{verb}", files={"photo": photo}).json() == as_json(call(photo))
    match = server.post("/api/verify", files={"first": photo, "second": other}).json()
    assert match == as_json(whosin.verify(photo, other))

    archive = zipfile.ZipFile(io.BytesIO(server.get("/api/photos.zip?who=Zoë").content))
    assert (len(archive.namelist()), archive.read(PORTRAIT.name)) == (5, photo)
    archive = zipfile.ZipFile(io.BytesIO(server.get("/api/sidecars.zip").content))
    assert "Zoë" in archive.read(f"{PORTRAIT.name}.xmp").decode()
    assert server.get("/api/export?format=csv").text.count("Zoë") == 5
    assert server.post("/api/forget", json={"person": "Zoë"}).status_code == 422
    assert server.post("/api/forget", json={"person": "Zoë", "for_good": True}).json() == {
        "forgotten": 5
    }


def test_what_a_browser_cannot_show_gets_a_preview(server, library, tmp_path):
    Image.open(HOPPER).save(photo := tmp_path / "a.tif")
    frames = [clips.scene(n // 40) for n in range(120)]
    library.scan(photo, clips.write(tmp_path / "a.mov", frames, codec="prores_ks"))
    library.tag(photo, "Nobody", (0, 0, 50, 50))

    def picture(address):
        return Image.open(io.BytesIO(server.get(address).content))

    assert picture(f"/api/media/{library.media(photo).id}/picture?side=300").size == (256, 300)
    assert picture(f"/api/faces/{library.person('Nobody').appearances[0].id}").format == "JPEG"
    video = f"/api/media/{library.media(tmp_path / 'a.mov').id}"
    for seconds, frame in [(3.19, 79), (3.21, 80), (99, 119)]:
        shown = np.asarray(picture(f"{video}/picture?time={seconds}"), int)
        assert np.abs(shown - frames[frame]).mean() < 4
    assert server.get(f"{video}/original", headers={"Range": "bytes=4-7"}).content == b"ftyp"


def test_the_guards(server, library):
    library.scan(HOPPER)
    document = server.get("/api/openapi.json").json()
    stranger = httpx.Client(base_url=server.base_url, trust_env=False)
    for path, methods in document["paths"].items():
        for method in methods:
            address = path.format(person=1, media=1, appearance=1)
            assert stranger.request(method, address, params={"token": "wrong"}).status_code == 401
    assert len(document["paths"]) > 25
    assert stranger.get("/api/faces/1", params={"token": server.token}).status_code == 200
    assert stranger.post("/api/undo", params={"token": server.token}).status_code == 401
    assert stranger.get("/ticket", headers={"ticket": ""}).status_code == 404
    assert server.get("/api/names", headers={"Host": "photos.example"}).status_code == 403
    for origin in ("http://photos.example", "http://127.0.0.1:1", "null"):
        assert server.post("/api/undo", headers={"Origin": origin}).status_code == 403
    for path in ("/docs", "/%2e%2e/server.py", "/api/media/..%2f..%2fetc/original"):
        assert server.get(path).status_code == 404
    assert "default-src 'self'" in stranger.get("/").headers["content-security-policy"]

    with socket.create_connection((server.base_url.host, server.base_url.port)) as connection:
        headers = f"Host: localhost\r\nAuthorization: Bearer {server.token}\r\n"
        length = f"Content-Length: {MAX_UPLOAD_BYTES + 1}\r\n"
        connection.sendall(f"POST /api/detect HTTP/1.1\r\n{headers}{length}\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")

    wrong = [
        server.post("/api/detect", files={"photo": b"text"}),
        server.post("/api/name", json={"person": 10**30, "name": "A"}),
        server.post(
            "/api/name",
            content=b'{"person": 1, "name": "\\ud800"}',
            headers={"Content-Type": "application/json"},
        ),
        server.post("/api/scan", json={"path": "/no/such/folder"}),
        server.post("/api/scan", json={"path": "a\0b"}),
        server.post("/api/tag", json={"media": 10**30, "person": "A", "box": [1, 2]}),
        server.get(f"/api/faces/{10**30}"),
        server.get("/api/media/77/original"),
        server.get("/api/photos?since=soon"),
    ]
    assert [(r.status_code // 100, type(r.json()["detail"])) for r in wrong] == [(4, str)] * len(
        wrong
    )


def test_a_ticket_works_once():
    keys = Keys("token")
    ticket = keys.new_ticket()
    assert [keys.redeem(given) for given in ("other", ticket, ticket)] == [False, True, False]


def test_eight_clients_correct_while_a_scan_runs(server, library, tmp_path):
    library.scan(SAMPLES)
    (folder := tmp_path / "more").mkdir()
    for number in range(40):
        Image.open(COLLINS).resize((300 + number, 300)).save(folder / f"{number}.jpg")
    face = seen_in(library, HOPPER.name).id
    server.post("/api/scan", json={"path": str(folder)})

    def client(number):
        answers = []
        for _ in range(5):
            answers.append(
                server.post("/api/assign", json={"appearances": [face], "to": f"P{number}"})
            )
            answers += [server.get(f"/api/{what}") for what in ("cards", "people", "questions")]
        return {answer.status_code for answer in answers}

    with ThreadPoolExecutor(8) as pool:
        assert set().union(*pool.map(client, range(8))) == {200}
    assert finished_scan(server)["report"]["faces"] == 49
    assert len(library.people()[0].appearances) == 41


def test_a_busy_port_or_a_wrong_library_gets_one_line(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "try --port" in command("serve", "--port", taken.getsockname()[1]).err
    result = command("serve", "--library", shutil.copy(HOPPER, tmp_path))
    assert (result.code, "not a whosin library" in result.err) == (2, True)


def test_a_brief_answer_leaves_out_the_appearances(server, library):
    library.scan(HOPPER)
    for brief, count in ((False, 1), (True, 0)):
        body = {"person": 1, "name": f"Grace {count}"}
        person = server.post("api/name", json=body, params={"brief": brief}).json()
        assert (person["name"], len(person["appearances"])) == (body["name"], count)
