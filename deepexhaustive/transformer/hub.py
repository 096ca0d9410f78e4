"""Find a pretrained transformer in a folder, in Hugging Face's cache or on its hub, and copy it."""

import errno
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from multiprocessing import TimeoutError as NoAnswer
from multiprocessing.pool import ThreadPool
from pathlib import Path

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import errors_naming, expand_home, replacing
from deepexhaustive.transformer.files import (
    CONFIG,
    SHARD_INDEXES,
    Config,
    Fetch,
    MissingFile,
    check_present,
    digest_of,
    read_config,
    usable_files,
)

PATIENCE = 10  # seconds, for the hub's first answer; a download then has the library's timeouts
_HUB_NAME = re.compile(
    r"(?P<name>(\w[\w.-]*/)?\w[\w.-]*)(@(?P<revision>\w[\w.+-]*(/\w[\w.+-]*)*))?", re.ASCII
)
_FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Announce = Callable[[str, int], None]


class HubUnreachable(Error):
    """A model is not cached, and the hub is out of reach, out of order or closed to this user."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause}; {advice}" if advice else cause)
        self.cause = cause


@dataclass(frozen=True)
class Pretrained:
    """A transformer whose files are on this machine.

    Attributes:
        name: Its name on the hub, or its absolute folder.
        revision: Its commit on the hub, or "" for a folder.
        digest: A digest of its weights, configuration and tokenizer.
        files: The names in `folder` that the digest covers. No other file is read.
    """

    name: str
    revision: str
    digest: str
    folder: Path
    config: Config
    files: tuple[str, ...]

    def check_copy(self, copy: Path) -> None:
        """Raise `Error` if the folder `copy` has files of another transformer."""
        common = [file for file in self.files if (copy / file).is_file()]
        if digest_of(copy, common) != digest_of(self.folder, common):
            raise Error(f"{copy} contains another transformer; move it, or use another folder")

    def copy_to(self, copy: Path) -> None:
        """Copy its files, or those that an interrupted copy lacks, into the folder `copy`."""
        self.check_copy(copy)
        indexes = [file for file in SHARD_INDEXES.values() if (self.folder / file).is_file()]
        for file in (*indexes, *self.files):
            if not (copy / file).exists():
                if (copy / file).is_symlink():  # to nothing, as in a folder copied from the cache
                    (copy / file).unlink()
                with replacing(copy / file) as draft:
                    shutil.copyfile(self.folder / file, draft)


def locate(
    name_or_folder: str | os.PathLike[str],
    *,
    revision: str | None = None,
    digest: str | None = None,
    files: Sequence[str] = (),
    before_download: Announce | None = None,
) -> Pretrained:
    """Find a transformer by its folder, its name or NAME@REVISION. A cached one needs no network.

    A stored model gives the `revision`, `digest` and `files` that it was trained with. Without
    `files`, each usable set of files is tried until one has the digest. `before_download` is called
    with the name and the number of bytes, if there are any to fetch.
    """
    given, folder = os.fspath(name_or_folder), expand_home(name_or_folder)
    on_hub = isinstance(name_or_folder, str) and not folder.exists() and _HUB_NAME.fullmatch(given)
    if given and folder.is_dir():
        name = str(folder.resolve())
        candidates = _in_folder(name, "", folder.resolve(), files)
    elif on_hub:
        name, revision = on_hub["name"], revision or on_hub["revision"] or "main"
        candidates = chain(
            _cached(name, revision, files), _downloaded(name, revision, files, before_download)
        )
    else:
        raise Error(
            f"{given!r} is neither a folder nor a name on the Hugging Face hub; give the folder "
            f"that contains {CONFIG}, or a name such as google-bert/bert-base-cased"
        )
    for found in candidates:
        if digest in (None, found.digest):
            return found
        if files:
            break
    raise Error(
        f"{name}: is not the transformer that the model was trained with (its digest is "
        f"{found.digest[:12]}, not {str(digest)[:12]}); restore its files, or train again"
    )


def _examine(
    name: str, present: Collection[str], files: Sequence[str], fetch: Fetch
) -> tuple[Config, list[tuple[str, ...]]]:
    """A model's configuration and the sets of files to try, before any weights are fetched."""
    if CONFIG not in present:
        raise MissingFile(f"{name}: has no {CONFIG}; name a model that `transformers` saved")
    config = read_config(fetch(CONFIG), name)
    check_present(name, files, present)
    return config, [tuple(files)] if files else usable_files(name, present, fetch)


def _in_folder(
    name: str, revision: str, folder: Path, files: Sequence[str]
) -> Iterator[Pretrained]:
    paths = sorted(folder.iterdir())
    present = {path.name for path in paths if path.is_file()}
    try:
        config, choices = _examine(name, present, files, folder.joinpath)
    except MissingFile as error:
        if broken := [path for path in paths if not path.exists()]:
            raise MissingFile(
                f"{broken[0]}: is a link to a missing file, as in a folder that was copied out of "
                "the hub's cache; copy it with `cp -rL`, or use `deepexhaustive pack`"
            ) from error
        raise
    for chosen in choices:
        yield Pretrained(name, revision, digest_of(folder, chosen), folder, config, chosen)


def _cached(name: str, revision: str, files: Sequence[str]) -> Iterator[Pretrained]:
    from huggingface_hub import try_to_load_from_cache

    with _asking_hub(name, revision):  # which only checks the name's spelling here
        config = try_to_load_from_cache(name, CONFIG, revision=revision)
    if isinstance(config, str):
        with suppress(MissingFile):
            yield from _in_folder(name, Path(config).parent.name, Path(config).parent, files)


def _downloaded(
    name: str, revision: str, files: Sequence[str], announce: Announce | None
) -> Iterator[Pretrained]:
    import huggingface_hub as hub

    # The library's timeout would apply to each of the hub's addresses, and not to DNS.
    with _asking_hub(name, revision), ThreadPool(1) as pool:
        options = {"revision": revision, "timeout": 2 * PATIENCE}
        info = pool.apply_async(hub.model_info, (name,), options).get(PATIENCE)
        commit = str(info.sha)
        present = {file.rfilename for file in info.siblings or () if "/" not in file.rfilename}

    def fetch(file: str, version: str = commit) -> Path:
        with _asking_hub(name, revision):
            return Path(hub.hf_hub_download(name, file, revision=version))

    def bytes_to_fetch(file: str) -> int:
        with _asking_hub(name, revision):
            plan = hub.hf_hub_download(name, file, revision=commit, dry_run=True)
        return (plan.file_size or 0) * plan.will_download

    # The configuration is requested by its branch, so that the cache learns the branch's commit.
    config, choices = _examine(name, present, files, lambda file: fetch(file, revision))
    for chosen in choices:
        if announce and (size := sum(map(bytes_to_fetch, chosen))):
            announce(name, size)
        folder = [fetch(file) for file in chosen][-1].parent
        yield Pretrained(name, commit, digest_of(folder, chosen), folder, config, chosen)


@contextmanager
def _asking_hub(name: str, revision: str) -> Iterator[None]:
    """Switch off the library's telemetry, and turn its failures into one line."""
    from huggingface_hub import constants

    before, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        with errors_naming(Path(constants.HF_HUB_CACHE)):
            yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # the cache cannot be written
            raise
        for number in _FULL_DISK:  # as the library's downloader, which is in Rust, reports it
            if f"(os error {number})" in str(error):
                raise OSError(number, os.strerror(number), constants.HF_HUB_CACHE) from error
        raise _explained(error, name, revision) from error
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = before


def _explained(error: Exception, name: str, revision: str) -> Error:
    from huggingface_hub import errors

    answers = (e for e in (error, error.__cause__) if isinstance(e, errors.HfHubHTTPError))
    answer = next(answers, None)
    status = answer.response.status_code if answer else None
    if isinstance(error, errors.GatedRepoError):
        return Error(
            f"{name}: is gated; accept its terms at https://huggingface.co/{name} and log in with "
            "`hf auth login`, or choose another model"
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return Error(
            f"{name}: the hub has no revision {revision!r} of it; check the spelling, or use a "
            "folder with a copy"
        )
    if status in (401, 404) or isinstance(error, errors.HFValidationError):
        return Error(
            f"{name}: is no folder here, and no model on the Hugging Face hub; check the spelling "
            "or, for a private model, log in with `hf auth login`"
        )
    if answer and status == 403:
        said = " ".join((answer.server_message or "").split())[:200]
        return HubUnreachable(
            f"{name}: the Hugging Face hub, or a proxy before it, refuses access to it "
            f"(HTTP status 403{': ' if said else ''}{said})",
            "check your token with `hf auth whoami`, or name a folder with a copy of the model",
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        cause = "HF_HUB_OFFLINE is set"
    elif isinstance(error, NoAnswer):
        cause = f"no answer in {PATIENCE} s"
    else:
        cause = f"HTTP status {status}" if status else type(error.__cause__ or error).__name__
    return HubUnreachable(
        f"{name}: is not cached, and the Hugging Face hub cannot be reached ({cause})",
        "try again with a connection, or name a folder with a copy of the model",
    )
