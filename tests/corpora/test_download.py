import hashlib
import io
import socket
import sys
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from deepexhaustive.corpora import download
from deepexhaustive.corpora.download import Archive
from deepexhaustive.errors import Error

CORPUS = b"<set>a small corpus</set>\n"


def pack(member, content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, data in (("../README", b"not wanted"), (member, content)):
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def sha256(data):
    return hashlib.sha256(data).hexdigest()


PACKED = pack("small/small.xml", CORPUS)
SMALL = Archive("small.tgz", sha256(PACKED), "small/small.xml", sha256(CORPUS), addresses=())
ARCHIVES = {}  # "small", as each test publishes it


def fetch():
    return download.fetch(ARCHIVES["small"])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        behaviour = self.path.strip("/")
        self.server.asked.append(behaviour)
        if behaviour == "missing":
            self.send_error(404)
            return
        body = b"<html>moved</html>" if behaviour == "wrong" else PACKED
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:50] if behaviour == "short" else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("DEEPEXHAUSTIVE_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path / "cache")
    return download.download_folder()


@pytest.fixture
def own(tmp_path, monkeypatch):
    folder = tmp_path / "own"
    (folder / "small").mkdir(parents=True)
    monkeypatch.setenv("DEEPEXHAUSTIVE_DATA", str(folder))
    return folder


@pytest.fixture
def publish(monkeypatch):
    """Give the small archive one loopback address for each behaviour; returns what was asked."""
    with (
        HTTPServer(("127.0.0.1", 0), Handler) as server,
        socket.socket() as down,
        socket.create_server(("127.0.0.1", 0)) as silent,
    ):
        down.bind(("127.0.0.1", 0))
        sockets = {"down": down, "silent": silent}
        server.asked = []

        def publish(*behaviours):
            if "silent" in behaviours:
                monkeypatch.setattr(download, "TIMEOUT_SECONDS", 1)
            addresses = tuple(
                f"http://127.0.0.1:{sockets.get(name, server.socket).getsockname()[1]}/{name}"
                for name in behaviours
            )
            monkeypatch.setitem(ARCHIVES, "small", replace(SMALL, addresses=addresses))
            return server.asked

        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield publish
        server.shutdown()


def test_downloads_once_from_the_first_address(publish, cache, tmp_path):
    asked = publish("good", "mirror")
    assert fetch().read_bytes() == CORPUS
    assert fetch().read_bytes() == CORPUS
    assert asked == ["good"]
    written = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {cache / "small.tgz", cache / "small.xml"}


@pytest.mark.parametrize("failure", ["down", "silent", "missing", "short", "wrong"])
def test_the_mirror_stands_in(publish, failure):
    asked = publish(failure, "mirror")
    assert fetch().read_bytes() == CORPUS
    assert asked[-1] == "mirror"


@pytest.mark.parametrize(
    ("failure", "cause"),
    [("down", "no answer"), ("missing", "404"), ("short", "cut short"), ("wrong", "SHA-256")],
)
def test_failure_says_why_what_to_get_and_where_to_put_it(publish, cache, failure, cause):
    publish(failure, "down")
    with pytest.raises(Error) as raised:
        fetch()
    message = str(raised.value)
    assert "\n" not in message
    for part in (cause, "small.tgz", *ARCHIVES["small"].addresses, f"put it in {cache}"):
        assert part in message
    assert list(cache.iterdir()) == []

    (cache / "small.tgz").write_bytes(PACKED)
    assert fetch().read_bytes() == CORPUS


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_a_full_disk_names_the_folder_and_tries_no_mirror(publish, cache):
    import resource

    asked = publish("good", "mirror")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, before[1]))
    try:
        with pytest.raises(Error) as raised:
            fetch()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert str(raised.value) == f"cannot save small.tgz in {cache}: File too large"
    assert asked == ["good"]
    assert list(cache.iterdir()) == []


def test_failure_names_the_users_own_folder(publish, own, caplog):
    publish("down")
    with pytest.raises(Error) as raised:
        fetch()
    assert str(raised.value).endswith(f"put it in {own}")
    assert f"{own} contains neither" in caplog.text


@pytest.mark.parametrize("name", ["small.xml", "small/small.xml"])
def test_an_unpacked_file_is_read_in_place(publish, own, cache, name):
    asked = publish("good")
    (own / name).write_bytes(CORPUS)
    assert fetch() == own / name
    assert not asked
    assert not cache.exists()


def test_the_users_archive_is_unpacked_into_the_cache(publish, own, cache):
    asked = publish("good")
    (own / "small.tgz").write_bytes(PACKED)
    assert fetch() == cache / "small.xml"
    assert (cache / "small.xml").read_bytes() == CORPUS
    assert not asked


@pytest.mark.parametrize("name", ["small.xml", "small.tgz"])
def test_the_users_wrong_file_is_refused_and_kept(publish, own, name):
    publish("good")
    (own / name).write_bytes(b"edited")
    with pytest.raises(Error, match=f"{name} is not the published file"):
        fetch()
    assert (own / name).read_bytes() == b"edited"


@pytest.mark.parametrize(
    ("damaged", "downloads"), [(["small.xml"], 1), (["small.xml", "small.tgz"], 2)]
)
def test_a_damaged_cache_is_mended(publish, cache, damaged, downloads):
    asked = publish("good")
    fetch()
    for name in damaged:
        (cache / name).write_bytes(b"damaged")
    assert fetch().read_bytes() == CORPUS
    assert len(asked) == downloads


@pytest.mark.parametrize(
    "packed", [pack("other.xml", CORPUS), pack("small.xml", b"other")], ids=["absent", "wrong"]
)
def test_the_member_is_checked_too(own, cache, monkeypatch, packed):
    monkeypatch.setitem(ARCHIVES, "small", replace(SMALL, sha256=sha256(packed)))
    (own / "small.tgz").write_bytes(packed)
    with pytest.raises(Error, match="does not contain"):
        fetch()
    assert list(cache.iterdir()) == []
