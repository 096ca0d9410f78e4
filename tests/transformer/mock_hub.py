"""A Hugging Face hub on loopback, which serves the folders under one root."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants, hf_api

COMMIT = "c0ffee00" * 5


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path, self.headers["user-agent"]))
        if hub.silent:
            hub.closing.wait()
            return
        status, headers, body = self.answer(hub)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def answer(self, hub):
        for part, answer in hub.answers.items():
            if part in self.path:
                return answer
        asked = re.fullmatch(r"(?:/api/models)?/(.+)/(?:revision|resolve)/(\w+)/?(.*)", self.path)
        if not asked or not (folder := hub.root / asked[1]).is_dir():
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        if asked[2] not in ("main", COMMIT):
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if not asked[3]:
            files = [{"rfilename": path.name} for path in folder.iterdir()]
            return 200, {}, json.dumps({"id": asked[1], "sha": COMMIT, "siblings": files}).encode()
        body = (folder / asked[3]).read_bytes()
        return 200, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(body).hexdigest()}, body

    def log_message(self, *_):
        pass


@contextmanager
def mock_hub(folder):
    """Point the client at it, with an empty cache. Put a model in `hub.root / "owner/name"`.

    `hub.answers` gives the (status, headers, body) for addresses that contain its keys.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as hub, pytest.MonkeyPatch.context() as m:
        hub.root, hub.requests, hub.answers = folder / "hub", [], {}
        hub.silent, hub.closing = False, threading.Event()
        address = f"http://127.0.0.1:{hub.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        m.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        m.setattr(constants, "ENDPOINT", address)
        m.setattr(hf_api.api, "endpoint", address)
        m.setattr(constants, "HF_HUB_CACHE", str(folder / "hub-cache"))
        m.setattr(constants, "HF_HUB_OFFLINE", False)
        m.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        m.setenv("no_proxy", "127.0.0.1")
        huggingface_hub.close_session()  # a new one reads the proxy's variables again
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()
            huggingface_hub.close_session()
