"""Parquet files and data sets saved by Hugging Face's `datasets`."""

from collections.abc import Iterable
from typing import Any

from taiyaku.corpora.parallel.formats.records import RecordFile, Records
from taiyaku.corpora.parallel.formats.table import spans_within
from taiyaku.corpora.text import Spans
from taiyaku.errors import TaiyakuError

_BATCH_ROWS = 4096


def _records(batches: Iterable[Any], spans: Spans, before: int = 0) -> Records:
    """Only the wanted rows of Arrow's `batches`, which follow `before` rows, are converted."""
    for batch in batches:
        for span in spans_within(spans, before, len(batch)):
            yield from enumerate(
                batch.slice(span.start - 1, len(span)).to_pylist(), before + span.start
            )
        before += len(batch)


class ParquetTable(RecordFile):
    def records(self, spans: Spans) -> Records:
        from pyarrow.parquet import ParquetFile

        with self.file.open_bytes() as stream:
            try:
                parquet = ParquetFile(stream)
                before = 0
                for group in range(parquet.num_row_groups):
                    size = parquet.metadata.row_group(group).num_rows
                    if any(spans_within(spans, before, size)):
                        yield from _records(
                            parquet.iter_batches(_BATCH_ROWS, [group]), spans, before
                        )
                    before += size
            except (ValueError, OSError) as error:
                raise TaiyakuError(
                    f"{self.name} is not a whole Parquet file ({error}). Copy it again."
                ) from None


class SavedDataset(RecordFile):
    """Of several splits, the user must name one."""

    def records(self, spans: Spans) -> Records:
        from datasets import DatasetDict, load_from_disk

        dataset = load_from_disk(self.name)
        if isinstance(dataset, DatasetDict):
            splits = list(dataset)
            if len(splits) > 1:
                raise TaiyakuError(
                    f"{self.name} has the splits {splits}. Name one: {self.file.path / splits[0]}"
                )
            dataset = dataset[splits[0]]
        return _records(dataset.data.to_batches(_BATCH_ROWS), spans)
