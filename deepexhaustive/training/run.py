"""Run a job in a folder, from wherever that folder has got to."""

from pathlib import Path

from deepexhaustive import __version__
from deepexhaustive.framework import chainer
from deepexhaustive.model.devices import choose_device
from deepexhaustive.model.engines import chainer_device, choose_engine
from deepexhaustive.model.file import CHECKPOINT_NAME, MODEL_NAME, SavedModel
from deepexhaustive.model.weights import set_weights
from deepexhaustive.runtime.files import remove_drafts
from deepexhaustive.runtime.locks import sole_writer
from deepexhaustive.runtime.tensors import open_tensors
from deepexhaustive.scoring.fingerprints import fingerprint, training_fingerprint
from deepexhaustive.scoring.statistics import describe_splits
from deepexhaustive.training.checkpoint import checkpoint_writer, restore_checkpoint
from deepexhaustive.training.environment import describe_environment
from deepexhaustive.training.job import (
    RECORD_NAME,
    Job,
    finished_record,
    warn_if_stale,
)
from deepexhaustive.training.progress import Display
from deepexhaustive.training.record import Record
from deepexhaustive.training.trainer import Trainer


def run(
    job: Job,
    folder: Path,
    *,
    device: str = "auto",
    engine: str | None = None,
    threads: int | None = None,
    progress: bool = True,
    label: str = "",
    embed_vectors: bool = False,
    retrain: bool = False,
) -> Record:
    """Train, resume or reuse a run. Killed at any moment, it ends the same when it is run again.

    The record is written last and marks the run as finished. The checkpoint stays only if the run
    stopped at its cap, so that a higher cap can continue it.
    """
    display = Display(label, progress)
    model_path, checkpoint = folder / MODEL_NAME, folder / CHECKPOINT_NAME
    with sole_writer(folder, "training"):
        for name in (RECORD_NAME, MODEL_NAME, CHECKPOINT_NAME):
            remove_drafts(folder / name)
        if not retrain:
            record = finished_record(job, folder)
            if record and model_path.exists():
                display.say(f"reusing the finished run in {folder}")
                warn_if_stale(record, label or str(folder), job.settings)
                return record
            if model_path.exists():
                with open_tensors(model_path, "model") as (header, _):
                    job.check_key(header["about"]["key"], model_path)

        device, chosen = choose_device(device), choose_engine(engine)
        with chainer.using_device(chainer_device(device)), chosen.threads(threads):
            trainer = Trainer(job, chosen, device)
            if retrain:  # only now, since wrong settings or a missing GPU must cost no model
                for name in (RECORD_NAME, MODEL_NAME, CHECKPOINT_NAME):
                    (folder / name).unlink(missing_ok=True)
            if checkpoint.exists():
                restore_checkpoint(trainer, checkpoint)
                display.say(f"resuming after epoch {len(trainer.history)}")
            (folder / RECORD_NAME).unlink(missing_ok=True)
            with checkpoint_writer(checkpoint) as save:
                while not trainer.converged and len(trainer.history) < job.settings.epochs:
                    _train_epoch(trainer, display)
                    save(trainer)
                record = _record(trainer, describe_environment(chosen.name, device))

        _saved_model(trainer, record).save(model_path, embed_vectors=embed_vectors)
        record.save(folder / RECORD_NAME)
        if record.converged:
            checkpoint.unlink()
        return record


def _train_epoch(trainer: Trainer, display: Display) -> None:
    title = f"epoch {len(trainer.history) + 1}"
    with display.counting(title, trainer.feeder.steps) as advance:
        epoch = trainer.train_epoch(advance)
    scores = f"P {epoch.p:.1f}  R {epoch.r:.1f}  F {epoch.f:.1f}"
    display.say(f"{title}  loss {epoch.loss:.3f}  dev {scores}  ({epoch.seconds:.0f} s)")


def _record(trainer: Trainer, environment: dict[str, str]) -> Record:
    job = trainer.job
    set_weights(trainer.model, trainer.best)
    held_out = {name: split for name, split in job.splits.items() if name != "train"}
    return Record(
        key=job.key,
        data=f"{job.corpus.name}#{job.data_digest}",
        tokeniser=job.corpus.tokeniser,
        vectors=job.vectors.signature,
        seed=job.seed,
        settings=job.settings,
        history=tuple(trainer.history),
        best_epoch=trainer.best_epoch,
        converged=trainer.converged,
        environment=environment,
        statistics=describe_splits(job.splits),
        predictions={name: trainer.classifier.predict(split) for name, split in held_out.items()},
        init=job.init.signature if job.init else "",
    )


def _saved_model(trainer: Trainer, record: Record) -> SavedModel:
    best = record.history[record.best_epoch - 1]
    about = {
        "key": record.key,
        "data": record.data,
        "sentences": {name: split["sentences"] for name, split in record.statistics.items()},
        "seed": record.seed,
        "best_epoch": record.best_epoch,
        "dev": {"p": best.p, "r": best.r, "f": best.f},
        "version": __version__,
        "curves": [
            {"epoch": number, "loss": e.loss, "p": e.p, "r": e.r, "f": e.f}
            for number, e in enumerate(record.history, start=1)
        ],
    }
    job, init = trainer.job, trainer.job.init
    inherited = training_fingerprint(init.training_sentences, init.about) if init else None
    return SavedModel(
        record.settings,
        trainer.classifier.vocabulary,
        record.tokeniser,
        trainer.best,
        job.vectors,
        about,
        language=job.language,
        training_sentences=fingerprint((e.words for e in job.corpus.train), inherited=inherited),
    )
