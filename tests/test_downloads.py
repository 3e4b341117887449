import functools
import gzip
import hashlib
import http.server
import threading
import zipfile

import pytest

from hf_mtqa.data.downloads import DOWNLOADS


@pytest.fixture
def serve():
    servers = []

    def start(folder):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_mediqa_matches_its_checksums_and_is_fetched_once(cli, serve, data_dir, tmp_path):
    arguments = "data", "download", "mediqa", "--output", tmp_path, "--mirror"
    code, out, _ = cli(*arguments, serve(data_dir / "mediqa2019"))
    assert (code, len(out.splitlines())) == (0, 13)
    assert all(path.read_bytes() == (data_dir / "mediqa2019" / path.name).read_bytes() for path in tmp_path.glob("*/*"))
    assert cli(*arguments, serve(tmp_path / "nothing"))[:2] == (0, out)


def test_a_wrong_or_missing_file_is_not_kept_and_the_users_not_replaced(cli, serve, tmp_path):
    arguments = "data", "download", "squad", "--output", tmp_path / "data", "--mirror", serve(tmp_path)
    assert "404" in cli(*arguments)[2]
    (tmp_path / "dev-v1.1.json").write_text("changed")
    code, _, err = cli(*arguments)
    assert code == 2 and "SHA-256" in err
    assert not list((tmp_path / "data/squad").iterdir())
    (tmp_path / "data/squad/dev-v1.1.json").write_text("mine")
    assert "differs from the published file" in cli(*arguments)[2]
    assert (tmp_path / "data/squad/dev-v1.1.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "derived"), [("squad", "train-v1.1.json.gz"), ("glove-6b", "glove.6B.50d.top100k.txt.gz")]
)
def test_the_files_that_recipes_read_are_derived(cli, serve, tmp_path, monkeypatch, name, derived):
    entry = DOWNLOADS[name][-1]
    served = tmp_path / entry.url.rpartition("/")[2]
    if name == "squad":
        served.write_text("the 1 2\n")
    else:
        with zipfile.ZipFile(served, "w") as archive:
            archive.writestr("glove.6B.50d.txt", "the 1 2\n")
    monkeypatch.setitem(DOWNLOADS, name, [entry._replace(sha256=hashlib.sha256(served.read_bytes()).hexdigest())])
    assert cli("data", "download", name, "--output", tmp_path / "data", "--mirror", serve(tmp_path))[0] == 0
    assert gzip.decompress((tmp_path / "data" / entry.folder / derived).read_bytes()) == b"the 1 2\n"


def test_medquad_is_checked_by_its_files(cli, serve, data_dir, tmp_path):
    assert cli("data", "download", "medquad", "--output", tmp_path, "--mirror", serve(data_dir / "medquad"))[0] == 0
    (tmp_path / "medquad/MedQuAD.tar.gz").write_bytes(gzip.compress(b"other"))
    assert (
        "differs from the published file"
        in cli("data", "download", "medquad", "--output", tmp_path, "--mirror", serve(tmp_path))[2]
    )
