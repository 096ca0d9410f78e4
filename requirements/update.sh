#!/bin/sh
# Bring the pinned files in line with pyproject.toml. Needs uv; --upgrade moves every pin.
set -eu
cd "$(dirname "$0")/.."

pin() {
    name=$1
    shift
    uv pip compile --quiet --universal --python-version 3.11 --only-binary :all: --no-annotate \
        --custom-compile-command requirements/update.sh --output-file "requirements/$name.txt" "$@"
}

pin base "$@" pyproject.toml --group build
pin dev "$@" --group dev --constraints requirements/base.txt
pin nvrtc "$@" --group nvrtc
# CuPy moves only by hand, since CI cannot test it. Every driver for CUDA 13 runs release 13.0.
echo "cupy-cuda12x[ctk]==14.2.*" | pin cuda12 "$@" - --constraints requirements/base.txt
printf '%s\n' "cupy-cuda13x[ctk]==14.2.*" "cuda-toolkit==13.0.*" |
    pin cuda13 "$@" - --constraints requirements/base.txt
