"""Finding a transformer in a folder, in the cache and on a mock hub."""

import json
import os
import resource
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_api, hf_hub_download

from deepexhaustive.errors import Error
from deepexhaustive.transformer import files
from deepexhaustive.transformer import hub as locating
from deepexhaustive.transformer.hub import HubUnreachable, locate
from tests.transformer.mock_hub import COMMIT, mock_hub
from tests.transformer.tiny import write_transformer

NAME = "lab/tiny"
NEEDED = ["config.json", "tokenizer.json", "model.safetensors"]


@pytest.fixture(autouse=True)
def hub(tmp_path):
    with mock_hub(tmp_path) as running:
        yield running


@pytest.fixture
def model(hub):
    return write_transformer(hub.root / NAME)


def downloaded(hub):
    return [Path(path).name for how, path, _ in hub.requests if how == "GET" and "resolve" in path]


def refusal(*arguments, **options):
    with pytest.raises(Error) as caught:
        locate(*arguments, **options)
    assert "\n" not in str(caught.value)
    return caught


def test_only_the_needed_files_are_announced_and_fetched(hub, model):
    for other in ("pytorch_model.bin", "vocab.txt", "README.md"):
        (model / other).write_text("unneeded")
    announced = []
    found = locate(NAME, before_download=lambda *told: announced.append((*told, downloaded(hub))))
    size = sum((model / file).stat().st_size for file in NEEDED[1:])
    assert announced == [(NAME, size, ["config.json"])]
    assert downloaded(hub) == NEEDED
    assert (found.name, found.revision) == (NAME, COMMIT)
    assert (found.config.width, found.config.layers) == (24, 2)


def test_no_telemetry_is_sent(hub, model, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr("huggingface_hub.utils._headers.detect_agent", lambda: "private")
    locate(NAME, before_download=print)
    assert all(NAME in path and "private" not in agent for _, path, agent in hub.requests)
    assert not constants.HF_HUB_DISABLE_TELEMETRY


def test_a_cached_model_and_a_copy_of_it_need_no_network(hub, model, tmp_path):
    first = locate(NAME)
    hub.requests.clear()
    assert locate(NAME, before_download=pytest.fail) == first
    assert locate(NAME, revision=COMMIT, digest=first.digest, before_download=pytest.fail) == first
    copy = locate(shutil.copytree(model, tmp_path / "copy"), revision=COMMIT, digest=first.digest)
    assert (copy.name, copy.revision) == (str(tmp_path / "copy"), "")
    assert hub.requests == []


def test_shards_are_fetched_and_a_broken_download_goes_on(hub, model):
    shards = ["model-1.safetensors", "model-2.safetensors"]
    shutil.copy((model / "model.safetensors").rename(model / shards[0]), model / shards[1])
    index = {"weight_map": dict(zip("ab", shards, strict=True))}
    (model / "model.safetensors.index.json").write_text(json.dumps(index))
    (model / shards[1]).write_text("second")
    hub.answers[shards[1]] = (403, {}, b"")
    assert refusal(NAME).type is HubUnreachable
    hub.answers.clear()
    sizes = []
    assert locate(NAME, before_download=lambda _, n: sizes.append(n)).digest == locate(model).digest
    assert sizes == [len("second")]


def test_a_copy_of_shards_opens_with_or_without_their_index(model, tmp_path):
    shard = (model / "model.safetensors").rename(model / "model-00001-of-00001.safetensors")
    index = "model.safetensors.index.json"
    (model / index).write_text(json.dumps({"weight_map": {"a": shard.name}}))
    (found := locate(NAME)).copy_to(tmp_path / "copy")
    assert locate(tmp_path / "copy").digest == found.digest
    (tmp_path / "copy" / index).unlink()
    assert locate(tmp_path / "copy").digest == found.digest


def test_a_revision_follows_an_at_sign(hub, model):
    found = locate(f"{NAME}@{COMMIT}")
    assert (found.name, found.revision) == (NAME, COMMIT)
    assert all(COMMIT in path for _, path, _ in hub.requests)
    refusal(f"{NAME}@v2").match("has no revision 'v2'")
    assert locate(model.rename(model.with_name("tiny@1"))).revision == ""


@pytest.mark.parametrize("remembers", [True, False], ids=["format 3", "format 2"])
def test_a_model_finds_its_own_files_whatever_else_the_hub_or_the_cache_has(hub, model, remembers):
    tokenizer = (model / "tokenizer.json").rename(hub.root / "tokenizer.json")
    (model / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\n")
    first = locate(NAME)
    stored = {"revision": COMMIT, "digest": first.digest, "files": first.files * remembers}
    tokenizer.rename(model / "tokenizer.json")
    hf_hub_download(NAME, "tokenizer.json")
    hub.requests.clear()
    assert locate(NAME, **stored) == first
    assert hub.requests == []
    shutil.rmtree(constants.HF_HUB_CACHE)  # as on a colleague's machine
    assert locate(NAME, **stored) == first
    assert remembers != ("tokenizer.json" in downloaded(hub))


def test_remembered_files_must_lie_in_the_models_folder(model):
    for name in (NAME, model):
        refusal(name, files=["../tiny/config.json"]).match("lacks '../tiny/config.json'")


def test_links_that_were_copied_out_of_the_cache_are_named_and_replaced(model, tmp_path):
    found = locate(NAME)
    copy = shutil.copytree(found.folder, tmp_path / "copy", symlinks=True)
    refusal(copy).match("config.json: is a link to a missing file.*deepexhaustive pack")
    found.copy_to(copy)
    assert locate(copy).digest == found.digest


def test_a_shard_outside_the_folder_is_refused(model):
    (model / "model.safetensors").rename(model.parent / "outside.safetensors")
    index = {"weight_map": {"a": "../outside.safetensors"}}
    (model / "model.safetensors.index.json").write_text(json.dumps(index))
    refusal(model).match("lacks '../outside.safetensors'")


@pytest.mark.parametrize("file", NEEDED)
def test_another_digest_is_refused(model, file):
    digest = locate(model).digest
    with (model / file).open("a") as opened:
        opened.write(" ")
    refusal(model, digest=digest).match("is not the transformer that the model was trained with")


def test_a_large_file_is_hashed_once_until_it_changes(model, tmp_path, monkeypatch):
    hashed, file_digest = [], files.file_digest
    monkeypatch.setattr(files, "_QUICK_TO_HASH", 0)
    monkeypatch.setattr(files, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(files, "file_digest", lambda path: hashed.append(path) or file_digest(path))
    digest = locate(model).digest
    assert locate(model).digest == digest
    assert len(hashed) == len(NEEDED)
    weights, before = model / "model.safetensors", (model / "model.safetensors").stat()
    (write_transformer(tmp_path / "other", seed=1) / weights.name).replace(weights)
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert locate(model).digest != digest


def configure(model, **changes):
    path = model / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


UNUSABLE = {
    "its architecture is 'gpt2'; choose a BERT": lambda m: configure(m, model_type="gpt2"),
    "has no model_type": lambda m: configure(m, model_type=None, type_vocab_size=1),
    "architecture is 'albert'": lambda m: configure(
        m, model_type=None, architectures=["AlbertModel"]
    ),
    "has hidden_act 'relu'": lambda m: configure(m, hidden_act="relu"),
    "'relative_key'": lambda m: configure(m, position_embedding_type="relative_key"),
    "not a multiple": lambda m: configure(m, num_attention_heads=5),
    "damaged .*hidden_size": lambda m: configure(m, hidden_size="wide"),
    "has no model.safetensors": lambda m: (m / "model.safetensors").unlink(),
    "has no tokenizer.json": lambda m: (m / "tokenizer.json").unlink(),
    "has no config.json": lambda m: (m / "config.json").unlink(),
}


@pytest.mark.parametrize("message", UNUSABLE)
def test_an_unusable_model_is_refused_before_its_download(hub, model, message):
    UNUSABLE[message](model)
    for name in (NAME, model):
        caught = refusal(name, before_download=pytest.fail)
        assert caught.match(message)
        assert caught.type is not HubUnreachable
    assert set(downloaded(hub)) <= {"config.json"}


def test_a_wrong_name_or_revision_and_a_gated_model_say_what_to_do(hub, model):
    hub.answers["/resolve/"] = (401, {"X-Error-Code": "GatedRepo"}, b"")
    for caught, message in [
        (refusal("lab/tiyn"), "no model on the Hugging Face hub; check the spelling"),
        (refusal("lab/two--dashes"), "check the spelling"),
        (refusal(NAME, revision="0" * 40), "has no revision '0000"),
        (refusal(NAME), "is gated; accept its terms .* `hf auth login`"),
    ]:
        assert caught.match(message)
        assert caught.type is Error


def test_a_path_that_is_no_folder_is_not_sent_to_the_hub(hub, model):
    for name in ("", "./bert", "~/no such", "a/b/c", Path(NAME), str(model / "config.json")):
        refusal(name).match("is neither a folder nor a name")
    assert hub.requests == []


@pytest.mark.parametrize(
    "answer",
    [(503, {}, b""), (429, {}, b""), (200, {}, b"<p>Sign in to the Wi-Fi")],
)
def test_a_hub_that_is_out_of_order_is_unreachable(hub, answer):
    hub.answers["/"] = answer
    assert refusal(NAME).type is HubUnreachable
    assert len(hub.requests) == 1


@pytest.mark.parametrize("place", ["/api/", "model.safetensors"])
def test_a_refusal_by_the_hub_gives_its_cause(hub, model, place):
    hub.answers[place] = (403, {"X-Error-Message": "This token may not read it"}, b"")
    caught = refusal(NAME)
    assert caught.match(r"refuses access to it \(HTTP status 403: This token may not read it\)")
    assert caught.type is HubUnreachable  # so `train` may do without it


def test_a_full_disk_names_the_cache(model):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large") as caught:
            locate(NAME)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "hub-cache" in caught.value.filename


def test_a_silent_hub_is_given_up_whatever_the_librarys_timeouts(hub, monkeypatch):
    hub.silent = True
    monkeypatch.setattr(locating, "PATIENCE", 0.2)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 10**9)
    assert refusal(NAME).type is HubUnreachable


def test_a_refused_connection_and_offline_mode_are_unreachable(hub, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(hf_api.api, "endpoint", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert refusal(NAME).type is HubUnreachable
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        refusal(NAME).match(r"cannot be reached \(HF_HUB_OFFLINE is set\)")


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_hub(model):
    Path(constants.HF_HUB_CACHE).touch()
    with pytest.raises(OSError, match="hub-cache"):
        locate(NAME)


def test_finding_a_folder_imports_nothing_heavy(model):
    program = (
        "import sys; from deepexhaustive.transformer.hub import locate; locate(sys.argv[1]);"
        "print({'chainer', 'huggingface_hub', 'tokenizers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, model], text=True) == "set()\n"
