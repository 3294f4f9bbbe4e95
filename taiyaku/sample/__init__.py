"""The bundled sample, which is model-written: see README.md beside this file."""

from pathlib import Path

SAMPLE = "taiyaku:sample"
PARALLEL = Path(__file__).with_name("parallel.tsv")
KNP = Path(__file__).with_name("documents.knp")
