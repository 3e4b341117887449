"""Fetching public data sets, pinned by checksum, into the layout that the recipes expect."""

import gzip
import hashlib
import http.client
import shutil
import tarfile
import urllib.request
import zipfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tqdm.auto import tqdm

from ..errors import MtqaError, unknown
from ..files import atomic


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _sha256_of_xml_members(path: Path) -> str:
    """GitHub packs an archive on request, so its own bytes may change while its files do not."""
    digests = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.name.endswith(".xml") and (file := archive.extractfile(member)):
                    digests[member.name.partition("/")[2]] = hashlib.sha256(file.read()).hexdigest()
    except (tarfile.TarError, EOFError):
        return _sha256(path)
    return hashlib.sha256("".join(f"{digests[name]} {name}\n" for name in sorted(digests)).encode()).hexdigest()


class Download(NamedTuple):
    url: str
    sha256: str | None  # None where the URL alone, which names a commit, pins the file
    folder: str
    derived: tuple[str, Callable[[Path, Path], None]] | None = None  # a file that the recipes read, made from this one
    name: str | None = None  # by default the URL's last part
    digest: Callable[[Path], str] = _sha256


def _gzip(source: Path, target: Path) -> None:
    with source.open("rb") as plain, gzip.open(target, "wb") as packed:
        shutil.copyfileobj(plain, packed)


def _frequent_glove_words(source: Path, target: Path) -> None:
    with zipfile.ZipFile(source) as archive, archive.open("glove.6B.50d.txt") as lines, gzip.open(target, "wb") as out:
        out.writelines(islice(lines, 100_000))


_MEDIQA = "https://raw.githubusercontent.com/abachaa/MEDIQA2019/ae5d3826d6c841923b9db831159fef0f1b893593"
_MEDIQA_FILES = {
    "MEDIQA_Task2_RQE": [
        (
            "MEDIQA2019-Task2-RQE-TestSet-wLabels.xml",
            "7ad60e055579075fbe3c916809c6945e5a57c5a537f822981d691db37a2c750f",
        ),
        ("MEDIQA2019-Task2-RQE-TestSet.xml", "6b3925f67af1a050fa0f55828ca259b7e8824d9ea33457a3a090fbaf8f5d58bf"),
        (
            "MEDIQA2019-Task2-RQE-TrainingSet-AMIA2016.xml",
            "25d7bf2fcbaef29fb3adab6172ff8a29a1a3897c29b0f2ab1e0312fc046daa4e",
        ),
        (
            "MEDIQA2019-Task2-RQE-ValidationSet-AMIA2016.xml",
            "7f18815cfdcce499d2ae36f49c02b2e824491b54b3a52608e4c684573f2e3c59",
        ),
    ],
    "MEDIQA_Task3_QA": [
        ("MEDIQA2019-Task3-QA-TestSet-wLabels.xml", "df9bca894d252279f200ee78e85d871b57a94b224d75467b7fa38a4a0952cc1d"),
        ("MEDIQA2019-Task3-QA-TestSet.xml", "342b4860892eedcd0494365e897b4e76e8ea5377eee5e8703f2202da5a40fc18"),
        (
            "MEDIQA2019-Task3-QA-TrainingSet1-LiveQAMed.xml",
            "351d60adbaa6c33f2d26e9dbe511117dc43bcd6a4074095daecc34d179f2c0f2",
        ),
        (
            "MEDIQA2019-Task3-QA-TrainingSet2-Alexa.xml",
            "00bacd5a61cefa22dee872c8a1efb09407638cbc56833688b89388b620b81944",
        ),
        ("MEDIQA2019-Task3-QA-ValidationSet.xml", "d27b9a2084e42d2d5dc5b4a4236bc3f967683da338e188001610d1857f26aa18"),
    ],
    "Eval_Scripts/data": [
        ("QA_testSet_ground_truth_round_2.txt", "5dc594ebd6e5ce680c0c250e6bcb6819f1531b1bfa6c5a3a39df96ece2779f3e"),
        ("QA_validationSet_ground_truth.txt", "591ea4b805ea49e242999137e10fdcd7d96a544d63c7a441b15d96d2608161f8"),
        ("RQE_testSet_ground_truth_round_2.txt", "a235e91fe214af3c03176cb762c31d196b01c0f55042857abe6fb3b996057c85"),
        ("RQE_validationSet_ground_truth.txt", "6e98412c87252317bc424074fa181d86197699b3963b1c5003cd97ddeadbcb59"),
    ],
}
_MEQSUM = "https://raw.githubusercontent.com/abachaa/MeQSum/9815e4e41332d968cfdff0073b1de4e318b88091"
_SQUAD = "https://rajpurkar.github.io/SQuAD-explorer/dataset"
_GLOVE = "https://nlp.stanford.edu/data"

DOWNLOADS = {
    "mediqa": [
        Download(f"{_MEDIQA}/{folder}/{name}", sha256, "mediqa2019")
        for folder, files in _MEDIQA_FILES.items()
        for name, sha256 in files
    ],
    "medquad": [
        Download(
            "https://github.com/abachaa/MedQuAD/archive/577bd37b96c02d1833b2c9eed2de9f96964e96cb.tar.gz",
            "67e85815b2dbd5c8e6525400463910b2a05f0aa5db7aa625de73637feb338d5e",
            "medquad",
            name="MedQuAD.tar.gz",
            digest=_sha256_of_xml_members,
        )
    ],
    "meqsum": [Download(f"{_MEQSUM}/MeQSum_ACL2019_BenAbacha_Demner-Fushman.xlsx", None, "meqsum")],
    "squad": [
        Download(
            f"{_SQUAD}/dev-v1.1.json", "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9", "squad"
        ),
        Download(
            f"{_SQUAD}/train-v1.1.json",
            "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
            "squad",
            ("train-v1.1.json.gz", _gzip),
        ),
    ],
    "glove": [
        Download(
            f"{_GLOVE}/glove.840B.300d.zip",
            "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
            "vectors",
        )
    ],
    "glove-6b": [
        Download(
            f"{_GLOVE}/glove.6B.zip",
            "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
            "vectors",
            ("glove.6B.50d.top100k.txt.gz", _frequent_glove_words),
        )
    ],
}


def _fetch(url: str, entry: Download, target: Path) -> None:
    with atomic(target) as scratch:
        try:
            with urllib.request.urlopen(url, timeout=60) as response, scratch.open("wb") as file:
                size = int(response.headers.get("Content-Length", 0)) or None
                with tqdm.wrapattr(response, "read", total=size, desc=target.name, disable=None) as body:
                    shutil.copyfileobj(body, file)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise MtqaError(f"Cannot download {url}: {error}") from error
        if entry.sha256 and (found := entry.digest(scratch)) != entry.sha256:
            raise MtqaError(f"{url} has the SHA-256 {found}, not {entry.sha256}. It was not kept.")


def download(name: str, directory: Path, mirror: str | None = None) -> list[Path]:
    """Fetch the files that are missing. One that is there with other content is never replaced."""
    if name not in DOWNLOADS:
        raise unknown("data set", name, DOWNLOADS)
    paths = []
    for entry in DOWNLOADS[name]:
        path = directory / entry.folder / (entry.name or entry.url.rpartition("/")[2])
        if not path.exists():
            _fetch(f"{mirror.rstrip('/')}/{path.name}" if mirror else entry.url, entry, path)
        elif entry.sha256 and entry.digest(path) != entry.sha256:
            raise MtqaError(f"{path} differs from the published file. Move it away to download that.")
        paths.append(path)
        if derived := entry.derived:
            paths.append(path.with_name(derived[0]))
            if not paths[-1].exists():
                with atomic(paths[-1]) as scratch:
                    derived[1](path, scratch)
    return paths
