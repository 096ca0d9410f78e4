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
# `make` uninstalls all that one of these lists before it installs the other, so NumPy stays out.
for major in 12 13; do
    python3 -c "import runpy; print(*runpy.run_path('deepexhaustive/devices/driver.py')['REQUIREMENTS'][$major], sep='\n')" |
        pin "cuda$major" "$@" - --constraints requirements/base.txt --no-emit-package numpy
done
