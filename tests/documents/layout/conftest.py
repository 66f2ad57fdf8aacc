import pytest

from tests.laying import Layer


@pytest.fixture
def lay(tmp_path):
    return Layer(tmp_path)
