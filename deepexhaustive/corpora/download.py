"""Find a corpus file or download it. Either way it is checked by SHA-256."""

import logging
import lzma
import shutil
import tarfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import urlsplit

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import (
    DATA_VARIABLE,
    cache_folder,
    data_folder,
    file_digest,
    replacing,
)

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Archive:
    """A gzipped tar file, its addresses in the order to try them, and the member that we read.

    A plain file is its own member.
    """

    name: str
    sha256: str
    member: str
    member_sha256: str
    addresses: tuple[str, ...]

    @property
    def member_name(self) -> str:
        """The member's name without its folder."""
        return PurePosixPath(self.member).name


def fetch(archive: Archive) -> Path:
    """The archive's unpacked member, downloaded if this machine lacks it."""
    found = find(archive) or _download(archive)
    return found if found.name == archive.member_name else _unpack(archive, found)


def find(archive: Archive) -> Path | None:
    """The file or its archive, if either is on this machine.

    A wrong file in the user's own folder is an error. In the cache it is ignored, and later
    replaced.
    """
    hashes = {
        archive.member_name: archive.member_sha256,
        archive.member: archive.member_sha256,
        archive.name: archive.sha256,
    }
    own = data_folder()
    for folder in filter(None, (own, download_folder())):
        for file, expected in hashes.items():
            path = folder / file
            if _has_digest(path, expected):
                return path
            if folder == own and path.exists():
                raise Error(
                    f"{path} is not the published file (its SHA-256 should be {expected}); "
                    f"remove it, or replace it from {archive.addresses[0]}"
                )
        if (compressed := folder / f"{archive.member}.xz").is_file():
            return compressed  # it is checked when it is unpacked
    return None


def whereabouts(archive: Archive) -> str:
    """The path of the file or its archive, or else how to get it. Nothing is downloaded."""
    folder = data_folder() or download_folder()
    return str(find(archive) or f"downloaded when needed; offline, put {archive.name} in {folder}")


def download_folder() -> Path:
    """Where archives are downloaded to and unpacked."""
    return cache_folder() / "corpora"


def _has_digest(path: Path, sha256: str) -> bool:
    return path.is_file() and file_digest(path) == sha256


def _download(archive: Archive) -> Path:
    import pooch  # slow to import, and needed once
    import requests

    own = data_folder()
    if own:
        log.warning("%s contains neither %s nor %s", own, archive.name, archive.member_name)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)
    folder, failures = download_folder(), []
    folder.mkdir(parents=True, exist_ok=True)
    for address in archive.addresses:
        log.info("downloading %s", address)
        try:
            pooch.retrieve(address, archive.sha256, archive.name, folder, downloader=downloader)
        except (requests.RequestException, ValueError) as error:
            failures.append(f"{urlsplit(address).netloc}: {_cause(error)}")
        except OSError as error:  # such as a full disk, which another address would not mend
            raise Error(
                f"cannot save {archive.name} in {folder}: {error.strerror or error}"
            ) from error
        else:
            return folder / archive.name
    place = own or f"{folder}, or in a folder that {DATA_VARIABLE} names"
    raise Error(
        f"cannot download {archive.name} ({'; '.join(failures)}); "
        f"get it from {' or '.join(archive.addresses)} and put it in {place}"
    )


def _cause(error: Exception) -> str:
    import requests

    match error:
        case requests.HTTPError(response=requests.Response(status_code=status)):
            return f"HTTP {status}"
        case requests.exceptions.ChunkedEncodingError():
            return "cut short"
        case requests.RequestException():
            return "no answer"
        case _:
            return "wrong SHA-256"


def _unpack(archive: Archive, packed: Path) -> Path:
    path = download_folder() / archive.member_name
    if _has_digest(path, archive.member_sha256):
        return path
    with ExitStack() as opened, replacing(path) as draft:
        source: IO[bytes] | None
        if packed.suffix == ".xz":
            source = opened.enter_context(lzma.open(packed))
        else:
            tar = opened.enter_context(tarfile.open(packed))
            # By name alone: members may be listed under "./".
            member = next((m for m in tar if Path(m.name).name == archive.member_name), None)
            source = tar.extractfile(member) if member else None
        if source:
            with draft.open("wb") as file, suppress(lzma.LZMAError, EOFError):
                shutil.copyfileobj(source, file)
        if not _has_digest(draft, archive.member_sha256):
            raise Error(f"{packed} does not contain the published {archive.member}")
    return path
