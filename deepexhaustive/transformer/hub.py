"""Find a pretrained transformer in a folder, in Hugging Face's cache, or on its hub."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import TimeoutError as NoAnswer
from multiprocessing.pool import ThreadPool
from pathlib import Path

from deepexhaustive.errors import Error
from deepexhaustive.runtime.user_folders import expand_home
from deepexhaustive.transformer.config import Config
from deepexhaustive.transformer.files import CONFIG, MissingFile, digest_of, examine

PATIENCE = 10  # seconds, for the hub's first answer; a download then has the library's timeouts
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)

Announce = Callable[[str, int], None]


class HubUnreachable(Error):
    """A model is not cached, and the hub is out of reach or out of order."""


@dataclass(frozen=True)
class Pretrained:
    """A transformer whose files are on this machine.

    Attributes:
        name: Its name on the hub, or its absolute folder.
        revision: Its commit on the hub, or "" for a folder.
        digest: Of its weights, configuration and tokenizer.
        files: The names in `folder` that the digest covers. No others are read.
    """

    name: str
    revision: str
    digest: str
    folder: Path
    config: Config
    files: tuple[str, ...]


def locate(
    name_or_folder: str | os.PathLike[str],
    *,
    revision: str | None = None,
    digest: str | None = None,
    before_download: Announce | None = None,
) -> Pretrained:
    """Find a model, and refuse it unless it has `digest`. A cached one needs no network.

    `before_download` is given the name and the number of bytes, if there are any to fetch.
    """
    name, folder = os.fspath(name_or_folder), expand_home(name_or_folder)
    if name and folder.is_dir():
        found = _open(str(folder.resolve()), "", folder.resolve())
    elif isinstance(name_or_folder, str) and _HUB_NAME.fullmatch(name) and not folder.exists():
        revision = revision or "main"
        found = _cached(name, revision) or _download(name, revision, before_download)
    else:
        raise Error(
            f"{name!r} is neither a folder nor a name on the Hugging Face hub; give the folder "
            f"that holds {CONFIG}, or a name such as google-bert/bert-base-cased"
        )
    if digest and found.digest != digest:
        raise Error(
            f"{found.name}: is not the transformer that the model was trained with (its digest is "
            f"{found.digest[:12]}, not {digest[:12]}); restore its files, or train again"
        )
    return found


def _open(name: str, revision: str, folder: Path) -> Pretrained:
    present = {path.name for path in folder.iterdir() if path.is_file()}
    config, files = examine(name, present, folder.joinpath)
    return Pretrained(name, revision, digest_of(folder, files), folder, config, files)


def _cached(name: str, revision: str) -> Pretrained | None:
    from huggingface_hub import try_to_load_from_cache

    with _asking_hub(name, revision):  # which only checks the name's spelling here
        config = try_to_load_from_cache(name, CONFIG, revision=revision)
    if isinstance(config, str):
        with suppress(MissingFile):
            return _open(name, Path(config).parent.name, Path(config).parent)
    return None


def _download(name: str, revision: str, announce: Announce | None) -> Pretrained:
    import huggingface_hub as hub

    # A timeout of the library's would hold for each of the hub's addresses, and not for DNS.
    with _asking_hub(name, revision), ThreadPool(1) as pool:
        options = {"revision": revision, "timeout": 2 * PATIENCE}
        info = pool.apply_async(hub.model_info, (name,), options).get(PATIENCE)
        commit, present = str(info.sha), {file.rfilename for file in info.siblings or ()}

    def fetch(file: str, version: str = commit) -> Path:
        with _asking_hub(name, revision):
            return Path(hub.hf_hub_download(name, file, revision=version))

    def bytes_to_fetch(file: str) -> int:
        with _asking_hub(name, revision):
            plan = hub.hf_hub_download(name, file, revision=commit, dry_run=True)
        return (plan.file_size or 0) * plan.will_download

    # The configuration is asked for by its branch, so that the cache learns the branch's commit.
    _, files = examine(name, present, lambda file: fetch(file, revision))
    if announce and (size := sum(map(bytes_to_fetch, files))):
        announce(name, size)
    paths = [fetch(file) for file in files]
    return _open(name, commit, paths[0].parent)


@contextmanager
def _asking_hub(name: str, revision: str) -> Iterator[None]:
    """Switch off the library's telemetry, and turn its failures into one line."""
    from huggingface_hub import constants

    before, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # of the cache, such as a full disk
            raise
        raise _explained(error, name, revision) from error
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = before


def _explained(error: Exception, name: str, revision: str) -> Error:
    from huggingface_hub import errors

    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError):
        return Error(
            f"{name}: is gated; accept its terms at https://huggingface.co/{name} and log in with "
            "`hf auth login`, or choose another model"
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return Error(
            f"{name}: the hub has no revision {revision!r} of it; name a folder with a copy"
        )
    if status in (401, 404) or isinstance(error, errors.HFValidationError):
        return Error(
            f"{name}: is no folder here, and no model on the Hugging Face hub; check the spelling "
            "or, for a private model, log in with `hf auth login`"
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        cause = "HF_HUB_OFFLINE is set"
    elif isinstance(error, NoAnswer):
        cause = f"no answer in {PATIENCE} s"
    else:
        cause = f"HTTP status {status}" if status else type(error.__cause__ or error).__name__
    return HubUnreachable(
        f"{name}: is not cached, and the Hugging Face hub cannot be reached ({cause}); try again "
        "with a connection, or name a folder with a copy of the model"
    )
