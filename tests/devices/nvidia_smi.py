"""A stand-in for nvidia-smi, which answers the three questions that we ask it."""

import os

SCRIPT = """#!/bin/sh
case "$1" in
-L) for card in {cards}; do echo "GPU 0: Some card (UUID: GPU-0)"; done ;;
--query-gpu=compute_cap) for card in {cards}; do echo "$card"; done ;;
"") echo "| NVIDIA-SMI 580.65.06    Driver Version: 580.65.06    CUDA Version: {cuda}    |" ;;
*) exit 2 ;;
esac
"""


def stand_in(folder, monkeypatch, cuda, cards):
    """`cards` holds the compute capability of each, as in "7.0 9.0"."""
    script = folder / "stand-ins" / "nvidia-smi"
    script.parent.mkdir(exist_ok=True)
    script.write_text(SCRIPT.format(cuda=cuda, cards=cards))
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=os.pathsep)
