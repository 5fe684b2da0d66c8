#!/usr/bin/env bash
# Runs the tests of inputs, the main job and scikit-learn's contract on the oldest versions that
# settings.ini allows. Needs uv. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
venv="${XDG_CACHE_HOME:-$HOME/.cache}/factor_granule/oldest"
floors="$(sed -n 's/^requirements = //p' settings.ini)"
floors+=" $(sed -n 's/^test_requirements = //p' settings.ini | grep -oE '(polars|openpyxl)\S+')"

uv venv -q --allow-existing --python "$(sed -n 's/^min_python = //p' settings.ini)" "$venv"
uv pip install -q --python "$venv" --resolution lowest-direct $floors
uv pip install -q --python "$venv" pytest hypothesis
uv pip install -q --python "$venv" --no-deps -e .
NUMBA_CACHE_DIR="$venv/numba" "$venv/bin/python" -m pytest -q -p no:cacheprovider \
  tests/inputs tests/test_main_job.py tests/test_scikit_learn.py -k "not outside" "$@"
