import pytest

from reporting.config.load import load_params
from reporting.system.errors import BadInput


@pytest.fixture
def load(tmp_path):
    def load(content, *overrides):
        file = tmp_path / "mine.yaml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_params(file, overrides)

    return load


@pytest.fixture
def refused(load):
    def refused(content, *overrides):
        with pytest.raises(BadInput) as caught:
            load(content, *overrides)
        return str(caught.value)

    return refused
