from python.conftest import machine, project, repo

__all__ = ["machine", "project", "repo"]
