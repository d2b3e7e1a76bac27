import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from iorig.model.errors import InputError
from iorig.tools.testbed.guest.download import fetch

IMAGE = bytes(range(256)) * 10_000
SHA256 = hashlib.sha256(IMAGE).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        asked = int(self.headers.get("Range", "bytes=0-")[len("bytes=") : -1])
        server.offsets.append(asked)
        start = asked if server.resumes else 0
        if self.path != "/base.qcow2" or start >= len(server.body):
            self.send_error(416 if start else 404)
            return
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(server.body) - start))
        self.end_headers()
        self.wfile.write(server.body[start : server.breaks_at])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/base.qcow2"
        server.body, server.offsets, server.resumes, server.breaks_at = IMAGE, [], True, None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once_with_progress(server, tmp_path, capsys):
    for _ in range(2):
        assert fetch(server.url, SHA256, tmp_path).read_bytes() == IMAGE
    assert server.offsets == [0]
    assert [file.name for file in tmp_path.iterdir()] == ["base.qcow2"]
    printed = capsys.readouterr()
    assert "100%" in printed.err
    assert not printed.out


def test_a_wrong_checksum_leaves_nothing(server, tmp_path):
    server.body = IMAGE[:-1] + b"?"
    with pytest.raises(
        InputError, match=f"{hashlib.sha256(server.body).hexdigest()}, not {SHA256}"
    ):
        fetch(server.url, SHA256, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_damaged_cache_is_replaced(server, tmp_path):
    (tmp_path / "base.qcow2").write_bytes(IMAGE[:100])
    assert fetch(server.url, SHA256, tmp_path).read_bytes() == IMAGE


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_continues(server, tmp_path, resumes):
    server.resumes, server.breaks_at = resumes, 1_500_000
    with pytest.raises(InputError, match="again to continue"):
        fetch(server.url, SHA256, tmp_path)
    assert not (tmp_path / "base.qcow2").exists()
    server.breaks_at = None
    assert fetch(server.url, SHA256, tmp_path).read_bytes() == IMAGE
    assert server.offsets == [0, 1_500_000]


def test_a_download_interrupted_after_its_last_byte_is_kept(server, tmp_path):
    (tmp_path / "base.qcow2.part").write_bytes(IMAGE)
    assert fetch(server.url, SHA256, tmp_path).read_bytes() == IMAGE
    assert server.offsets == [len(IMAGE)]


def test_a_missing_file_names_the_status_and_another_way(server, tmp_path):
    with pytest.raises(InputError, match=f"404.*put it in {tmp_path}"):
        fetch(f"{server.url}.gone", SHA256, tmp_path)
