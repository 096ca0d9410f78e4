"""Pretrain an encoder in a folder, from wherever that folder has got to."""

import time
from pathlib import Path

from deepexhaustive import __version__
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.engines import chainer_device, choose_engine
from deepexhaustive.model.file import CHECKPOINT_NAME, MODEL_NAME, SavedModel
from deepexhaustive.model.weights import get_weights, set_weights, to_host
from deepexhaustive.pretraining.pretrainer import Pretrainer, Pretraining
from deepexhaustive.runtime.files import remove_drafts
from deepexhaustive.runtime.locks import sole_writer
from deepexhaustive.runtime.tensors import open_tensors, save_tensors, under_prefix, with_prefix
from deepexhaustive.text.tokens import DEFAULT_TOKENISER
from deepexhaustive.training.checkpoint import optimiser_state, set_steps
from deepexhaustive.training.job import RECORD_NAME
from deepexhaustive.training.progress import Display
from deepexhaustive.vectors.reading import BUNDLED


def pretrain(
    job: Pretraining,
    folder: Path,
    *,
    device: str,
    engine: str | None = None,
    threads: int | None = None,
    retrain: bool = False,
) -> None:
    """Write a model that has no types and no head. Killed and run again, it ends the same."""
    display = Display("", shown=True)
    model_path, checkpoint = folder / MODEL_NAME, folder / CHECKPOINT_NAME
    with sole_writer(folder, "training"):
        for path in (model_path, checkpoint):
            remove_drafts(path)
        if model_path.exists() and not retrain:
            with open_tensors(model_path, "model") as (header, _):
                _check_key(job, header["about"]["key"], model_path)
            checkpoint.unlink(missing_ok=True)
            display.say(f"reusing the finished encoder in {folder}")
            return

        chosen = choose_engine(engine)
        with chainer.using_device(chainer_device(device)), chosen.threads(threads):
            trainer = Pretrainer(job, chosen, device)
            if retrain:
                for name in (RECORD_NAME, MODEL_NAME, CHECKPOINT_NAME):
                    (folder / name).unlink(missing_ok=True)
            if checkpoint.exists():
                _restore(trainer, checkpoint)
                display.say(f"resuming after step {trainer.optimiser.t:,}")
            for steps in job.rounds[len(trainer.losses) :]:
                _train_round(trainer, steps, display)
                _save(trainer, checkpoint)
            _encoder(trainer).save(model_path, embed_vectors=job.vectors.source not in BUNDLED)
        checkpoint.unlink()


def _train_round(trainer: Pretrainer, steps: range, display: Display) -> None:
    started, title = time.perf_counter(), f"step {steps.stop:,} of {trainer.job.steps:,}"
    with display.counting(f"to {title}", len(steps)) as advance:
        loss = trainer.train_round(advance)
    left = (time.perf_counter() - started) / len(steps) * (trainer.job.steps - steps.stop)
    display.say(f"{title}  loss {loss:.3f}  ({left / 60:.0f} min left)")


def _check_key(job: Pretraining, key: object, path: Path) -> None:
    if key != job.key:
        raise Error(
            f"{path} comes from other text, vectors, settings, passes or another seed; "
            "choose another --out, or replace it with --retrain"
        )


def _save(trainer: Pretrainer, path: Path) -> None:
    state = {name: to_host(array) for name, array in optimiser_state(trainer.optimiser).items()}
    arrays = state | with_prefix("weights/", get_weights(trainer.model))
    save_tensors(path, "checkpoint", {"key": trainer.job.key, "losses": trainer.losses}, arrays)


def _restore(trainer: Pretrainer, path: Path) -> None:
    with open_tensors(path, "checkpoint") as (header, arrays):
        _check_key(trainer.job, header["key"], path)
        set_weights(trainer.model, under_prefix("weights/", arrays))
        trainer.losses = list(map(float, header["losses"]))
        set_steps(trainer.optimiser, trainer.job.rounds[len(trainer.losses) - 1].stop)
        for name, array in optimiser_state(trainer.optimiser).items():
            array[...] = trainer.model.device.send(arrays[name].reshape(array.shape))


def _encoder(trainer: Pretrainer) -> SavedModel:
    job, text = trainer.job, trainer.job.text
    about = {
        "key": job.key,
        "data": f"text#{text.digest}",
        "text": {"sentences": text.sentences.number, "tokens": len(text.sentences.items)},
        "seed": job.seed,
        "best_epoch": job.passes,
        "loss": trainer.losses[-1],
        "version": __version__,
    }
    weights, vocabulary = trainer.model.encoder_weights(), trainer.vocabulary
    return SavedModel(
        job.settings,
        vocabulary,
        DEFAULT_TOKENISER,
        weights,
        job.vectors,
        about,
        language=text.language,
    )
