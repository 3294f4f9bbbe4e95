"""Parquet files and data sets saved by Hugging Face's `datasets`."""

from collections.abc import Iterable
from typing import Any

from taiyaku.corpora.parallel.formats.records import Records, RecordTable
from taiyaku.corpora.parallel.formats.table import spans_within
from taiyaku.corpora.text import Spans
from taiyaku.errors import TaiyakuError

_BATCH_ROWS = 4096


def _records(batches: Iterable[Any], spans: Spans) -> Records:
    """Only the wanted rows of Arrow's `batches` are converted."""
    before = 0
    for batch in batches:
        for span in spans_within(spans, before, len(batch)):
            rows = batch.slice(span.start - 1, len(span))
            yield from enumerate(rows.to_pylist(), before + span.start)
        before += len(batch)


class ParquetTable(RecordTable):
    def records(self, spans: Spans) -> Records:
        from pyarrow.parquet import ParquetFile

        with self.text.open_bytes() as file:
            try:
                yield from _records(ParquetFile(file).iter_batches(_BATCH_ROWS), spans)
            except (ValueError, OSError) as error:
                raise TaiyakuError(
                    f"{self.name} is not a whole Parquet file ({error}). Copy it again."
                ) from None


class SavedDataset(RecordTable):
    """Of several splits, the user must name one."""

    def records(self, spans: Spans) -> Records:
        from datasets import DatasetDict, load_from_disk

        dataset = load_from_disk(self.name)
        if isinstance(dataset, DatasetDict):
            first, *others = dataset
            if others:
                raise TaiyakuError(
                    f"{self.name} has the splits {[*dataset]}. Name one: {self.text.path / first}"
                )
            dataset = dataset[first]
        return _records(dataset.data.to_batches(_BATCH_ROWS), spans)
