import pytest

from python.conftest import anyio_backend, machine, project, repo
from support import Split

__all__ = ["anyio_backend", "machine", "project", "repo", "split"]


@pytest.fixture
def split(tmp_path):
    """Six processes on SQLite, for what does not depend on the database."""
    with Split(tmp_path, {}) as deployment:
        yield deployment
