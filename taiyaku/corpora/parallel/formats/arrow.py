"""Parquet files and data sets saved by Hugging Face's `datasets`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from taiyaku.corpora.parallel.formats.records import Record, RecordTable
from taiyaku.corpora.pipes import name_of, regular_file
from taiyaku.errors import TaiyakuError

_BATCH_ROWS = 4096


class ParquetTable(RecordTable):
    ends_loosely = False

    def __init__(self, path: Path) -> None:
        self._path = regular_file(path)
        super().__init__(name_of(path))

    def records(self, spans: Sequence[range]) -> Iterator[Record]:
        import pyarrow.parquet as pq

        remaining = iter(spans)
        span, first = next(remaining, None), 1
        try:
            file = pq.ParquetFile(self._path)
            for group in range(file.num_row_groups):
                after = first + file.metadata.row_group(group).num_rows
                for batch in file.iter_batches(_BATCH_ROWS, [group]) if span and span.start < after else ():
                    while span and span.start < first + len(batch):
                        start = max(span.start, first)
                        yield from enumerate(
                            batch[start - first : min(span.stop - first, len(batch))].to_pylist(), start
                        )
                        if span.stop > first + len(batch):
                            break
                        span = next(remaining, None)
                    first += len(batch)
                first = after
        except (ValueError, OSError) as error:
            raise TaiyakuError(f"{self.name} is not a whole Parquet file ({error}). Copy it again.") from None


class SavedDataset(RecordTable):
    """Of several splits, the user must name one."""

    ends_loosely = False

    def __init__(self, path: Path) -> None:
        self._path = path
        super().__init__(str(path))

    def _load(self) -> Any:
        import datasets

        dataset = datasets.load_from_disk(str(self._path))
        if isinstance(dataset, datasets.DatasetDict):
            if len(dataset) > 1:
                first = self._path / next(iter(dataset))
                raise TaiyakuError(f"{self.name} has the splits {list(dataset)}. Name one: {first}")
            (dataset,) = dataset.values()
        return dataset.with_format("arrow")

    def records(self, spans: Sequence[range]) -> Iterator[Record]:
        dataset = self._load()
        for span in spans:
            stop = min(span.stop - 1, len(dataset))
            for start in range(span.start - 1, stop, _BATCH_ROWS):
                yield from enumerate(dataset[start : min(start + _BATCH_ROWS, stop)].to_pylist(), start + 1)
