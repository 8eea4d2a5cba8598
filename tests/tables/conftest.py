import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes exactly as given, and return the path."""

    def save(contents, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return save
