import pytest

from tests.data.plain import TABLES


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, exactly as given, to a scratch file."""

    def written(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written


@pytest.fixture
def folder(write, tmp_path):
    for name, text in TABLES.items():
        write(text, f"club/{name}.csv")
    return tmp_path / "club"
