"""The calibration errors in docs/training.md: `python -m experiments.calibration`.

They come from the committed records, over the mentions that each model predicts by default.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from deepexhaustive.calibration import Calibration, calibrate, outcomes
from deepexhaustive.decoding import Predictions
from deepexhaustive.reports.thresholds import calibration_error
from deepexhaustive.runs.record import Record

RECORDS = Path(__file__).parent / "records"
PARTS = 5


def errors(record: Record, scored: list[tuple[Predictions, Calibration]]) -> str:
    """The error before and after each set of predictions is given its curve."""
    raw, calibrated, right = [], [], []
    for predictions, curve in scored:
        probabilities, is_right = outcomes([predictions], record.settings)
        kept = probabilities >= (record.settings.threshold or 0.5)
        raw += probabilities[kept].tolist()
        calibrated += curve.score(probabilities[kept]).tolist()
        right += is_right[kept].tolist()
    before, after = calibration_error(raw, right), calibration_error(calibrated, right)
    return f"{len(right):,} | {before:.3f} | {after:.3f}"


def in_parts(record: Record) -> list[tuple[Predictions, Calibration]]:
    """Each fifth of a dev set, with the curve that the other four give."""
    dev = record.predictions["dev"]
    part_of_region = dev.regions[:, 0] * PARTS // len(dev.lengths)

    def only(rows: np.ndarray) -> Predictions:
        return replace(dev, regions=dev.regions[rows], probabilities=dev.probabilities[rows])

    return [
        (only(part_of_region == k), calibrate([only(part_of_region != k)], record.settings))
        for k in range(PARTS)
    ]


def main() -> None:
    for path in sorted(RECORDS.glob("*/*-seed1.json.xz")):
        if path.parent.name in ("pretrained", "transformer"):
            record, name = Record.load(path), f"{path.parent.name}/{path.name}"
            if test := record.predictions.get("test"):
                curve = calibrate([record.predictions["dev"]], record.settings)
                print(f"{name}, test | {errors(record, [(test, curve)])}")
            else:
                print(f"{name}, dev in parts | {errors(record, in_parts(record))}")


if __name__ == "__main__":
    main()
