import pytest


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYLVITE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
