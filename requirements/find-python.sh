#!/bin/sh
# Usage: find-python.sh [PYTHON]. Prints PYTHON, or else the first Python, that the pins support.
set -eu
chosen=${1:-}

supported() {
    "$1" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null
}

if [ -n "$chosen" ]; then
    set -- "$chosen"
else
    set -- python3 python3.13 python3.12 python3.11 python \
        "${PYENV_ROOT:-${HOME:-}/.pyenv}"/versions/3.1[123]*/bin/python
fi

for python in "$@"; do
    if supported "$python"; then
        echo "$python"
        exit
    fi
done
echo "Python 3.11, 3.12 or 3.13 is needed, and ${chosen:-what is on the PATH} is none of them;" \
    "install one, or name it: make PYTHON=/path/to/python3.13 ..." >&2
exit 1
