#!/bin/sh
# Install spaCy's English model, which is not on PyPI, for the Python given as the argument.
# It comes from conda-forge if a conda client is at hand, and otherwise from spaCy's own releases.
set -eu
python=$1
"$python" -c 'import importlib.metadata as m; m.version("en_core_web_sm")' 2>/dev/null && exit 0

conda=$(command -v micromamba || command -v mamba || command -v conda || true)
if [ -n "$conda" ]; then
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    site=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    if "$conda" create --quiet --yes --no-deps --prefix "$work/env" --channel conda-forge \
        'spacy-model-en_core_web_sm=3.8'; then
        record=$(find "$work/env" -name 'en_core_web_sm-*.dist-info' | head -n 1)
        if [ -n "$record" ]; then
            cp -RL "$(dirname "$record")/en_core_web_sm" "$record" "$site"
            exit 0
        fi
    fi
fi
"$python" -m spacy download en_core_web_sm
