#!/usr/bin/env bash
# Runs clang-format and clang-tidy on all C, shellcheck on all scripts, and ruff and mypy on any Python.
# It needs the compile commands that scripts/test.sh leaves in build/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

files '*.c' '*.h' '*.cu' | xargs -0 clang-format --dry-run --Werror
files '*.sh' '*.sbatch' '*.bash' .ci/run | xargs -0 shellcheck -x
files '*.c' | xargs -0 -n 4 -P "$(nproc)" clang-tidy -p build --quiet 2> >(grep -v 'warnings\? generated' >&2)
if [ -n "$(files '*.py' | tr -d '\0')" ]; then
    python3 -m venv build/venv
    build/venv/bin/pip install --quiet ruff mypy
    files '*.py' | xargs -0 build/venv/bin/ruff check
    files '*.py' | xargs -0 build/venv/bin/mypy --strict
fi
