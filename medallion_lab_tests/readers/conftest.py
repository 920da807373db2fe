import pytest

from medallion_lab.sources.readers import Layout, open_records
from medallion_lab.sources.readers.delimited import DelimitedRecords
from medallion_lab.sources.readers.text import CHUNK_SIZE


@pytest.fixture(scope="session")
def open_csv(tmp_path_factory):
    path = tmp_path_factory.mktemp("bronze") / "delivery"

    def open_csv(content, wanted=("id", "day", "amount"), chunk_size=CHUNK_SIZE, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        headers = wanted if isinstance(wanted, dict) else {name: name for name in wanted}
        return DelimitedRecords(path, "orders.csv", Layout(headers, **options), chunk_size)

    return open_csv


@pytest.fixture(scope="session")
def rows():
    """Give `(_line, _raw, *cells)` for each record."""

    def rows(records):
        batches = list(records.batches())
        for batch in batches:
            batch.validate(full=True)
        return [tuple(row.values()) for batch in batches for row in batch.to_pylist()]

    return rows


@pytest.fixture(scope="session")
def read(open_csv, rows):
    """Give the cells of each sound record, and the text of each malformed one."""

    def read(*args, **options):
        return [raw or cells for _, raw, *cells in rows(open_csv(*args, **options))]

    return read


@pytest.fixture
def open_file(tmp_path):
    def open_file(name, content, wanted=("id", "day", "amount"), **options):
        path = tmp_path / "delivery"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_records(path, name, Layout({column: column for column in wanted}, **options))

    return open_file


@pytest.fixture
def read_file(open_file, rows):
    """Like `read`, for any format."""
    return lambda *args, **options: [raw or cells for _, raw, *cells in rows(open_file(*args, **options))]
