import io
import os
import socket
import socketserver
import struct
import threading
import time
from urllib.parse import urlsplit

import pytest

import stepmine
from stepmine.storage import places
from stepmine.storage.places import UnreachableError, locate
from stepmine_eventlog.errors import InputError


def test_links_are_followed_and_no_folder_is_read_twice(tmp_path):
    cameras, share = tmp_path / "cameras", tmp_path / "share"
    for file in (cameras / "monday/a.mp4", share / "b.mp4", tmp_path / "beside.mp4"):
        locate(file).write_bytes(b"1")
    for link, target in {"latest": "monday", "line-2": share, "up": "..", "lost": "/no/such"}.items():
        (cameras / link).symlink_to(target)
    (share / "loop").symlink_to(cameras)

    listing = locate(cameras).listing()
    assert [file.relative for file in listing.files] == ["line-2/b.mp4", "monday/a.mp4"]
    assert listing.unreadable == {"lost": "No such file or directory"}


def test_a_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    for name in ("locked", "lost+found"):
        (tmp_path / name).mkdir()
    scandir = os.scandir

    def guarded(path):  # permissions do not hold for root, as whom tests may run
        if path != tmp_path:
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", guarded)
        assert locate(tmp_path).listing().unreadable == {"locked": "Permission denied"}
        with pytest.raises(InputError, match="locked: Permission denied"):
            locate(tmp_path / "locked").listing()


def test_recognize_reads_a_linked_folder_and_names_a_lost_one(kitchen, kitchen_model, kitchen_run, tmp_path):
    (cameras := tmp_path / "cameras").mkdir()
    (cameras / "line-1").symlink_to(kitchen / "data/videos")
    (cameras / "line-2").symlink_to(tmp_path / "unmounted")
    work = kitchen_run.with_name(".stepmine-work")
    run = stepmine.recognize(cameras, model=kitchen_model, out=tmp_path / "run", work=work)
    problems = {r.video.location.name: [p.kind for p in r.problems] for r in run.manifest.recordings}
    assert problems == {"good-1.mp4": [], "good-2.mp4": [], "no-plate.mp4": [], "line-2": ["unreachable"]}


def test_an_empty_folder_is_a_night_without_videos_but_replaces_no_run(kitchen, kitchen_model, tmp_path):
    (cameras := tmp_path / "cameras").mkdir()
    run = stepmine.recognize(cameras, model=kitchen_model, out=tmp_path / "run")
    stepmine.check(run, kitchen / "reference.yaml").write(tmp_path / "report", history=tmp_path / "history")
    assert len(list((tmp_path / "history").iterdir())) == 1
    with pytest.raises(InputError, match="no video here"):
        stepmine.recognize(cameras, model=kitchen_model, out=tmp_path / "run")


def test_an_object_is_read_by_ranges(bucket):
    (file := bucket / "a.bin").write_bytes(content := os.urandom(3_000_000))
    with file.opened() as opened:
        assert opened.seek(-5, io.SEEK_END) == len(content) - 5
        assert opened.read(99) == content[-5:]
        opened.seek(10)
        assert opened.read(2_000_000) == content[10:2_000_010]


def test_no_checksum_is_sent_unasked(bucket):
    sent = []
    places._client().meta.events.register("before-send", lambda request, **_: sent.extend(request.headers))
    (bucket / "a").write_bytes(b"1")
    assert (bucket / "a").read_bytes() == b"1"
    assert sent
    assert [name for name in sent if "checksum" in name.lower() or "trailer" in name.lower()] == []


def test_an_object_that_is_replaced_during_its_download_comes_whole(bucket):
    (file := bucket / "a.mp4").write_bytes(first := os.urandom(9_000_000))
    replaced = []

    def replace(**_):
        if not replaced:
            replaced.append(True)
            file.write_bytes(b"other")

    places._client().meta.events.register("after-call.s3.GetObject", replace)
    assert file.read_bytes() == first


@pytest.mark.parametrize("where", ["folder", "bucket"])
def test_the_folders_directly_below_a_place_are_named(where, tmp_path, request):
    place = locate(tmp_path) if where == "folder" else request.getfixturevalue("bucket") / "nights"
    for name in ("b/deep/1", "a-1/2", "a/3", "a/4", "file"):
        (place / name).write_bytes(b"1")
    assert place.folders() == ["a", "a-1", "b"]
    assert (place / "file").folders() == (place / "absent").folders() == []


class DroppingProxy(socketserver.ThreadingTCPServer):
    """Passes requests on to a server, and cuts each answer's body off after `limit` bytes."""

    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), None)
        self.target = urlsplit(endpoint).hostname, urlsplit(endpoint).port
        self.limit, self.resets, self.on_drop, self.passed = 1_000_000, False, lambda: None, 0

    def finish_request(self, client, _):
        with socket.create_connection(self.target) as server, server.makefile("rb") as answer:
            server.sendall(client.recv(65536))
            head, gap, body = answer.read().partition(b"\r\n\r\n")
        self.passed += min(len(body), self.limit)
        client.sendall(head + gap + body[: self.limit])
        if len(body) > self.limit:
            self.on_drop()
            if self.resets:
                time.sleep(0.05)  # a reset discards the bytes that are still on their way
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                client.close()


@pytest.fixture
def flaky(bucket, s3_endpoint, monkeypatch):
    """An object, its content, the proxy through which it is now read, and a client that goes around it."""
    (file := bucket / "a.mp4").write_bytes(content := os.urandom(4_500_000))
    direct = places._client()
    with DroppingProxy(s3_endpoint) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*proxy.server_address))
        places._client.cache_clear()
        yield file, content, proxy, direct
        proxy.shutdown()


@pytest.mark.parametrize("resets", [False, True])
def test_a_download_resumes_where_its_connection_dropped(flaky, resets):
    file, content, proxy, _ = flaky
    proxy.resets = resets
    assert file.read_bytes() == content
    assert resets or proxy.passed < 1.4 * len(content)
    assert file.read_range(1_000, 3_000_000) == content[1_000:3_000_000]


def test_a_download_restarts_if_the_object_was_replaced_while_the_connection_was_down(flaky):
    file, _, proxy, direct = flaky
    other = os.urandom(2_500_000)
    proxy.on_drop = lambda: direct.put_object(Bucket=file.bucket, Key=file.key, Body=other)
    assert file.read_bytes() == other


def test_a_download_that_gets_no_further_is_given_up(flaky):
    file, _, proxy, _ = flaky

    def worsen():
        proxy.limit = 0

    proxy.on_drop = worsen
    with pytest.raises(UnreachableError, match=r"a\.mp4: the connection dropped 5 times"):
        file.read_bytes()
