import pytest

from support import Split


@pytest.fixture
def split(tmp_path):
    """Six processes on SQLite, for what does not depend on the database."""
    with Split(tmp_path, {}) as deployment:
        yield deployment
