import pytest

from tests.faults.rig import Rig


@pytest.fixture
def new_rig(kafka, tmp_path):
    """Not started, so that a test can first switch something off."""
    rig = Rig(tmp_path / "home", kafka)
    yield rig
    rig.stop()


@pytest.fixture(scope="module")
def rig(kafka, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("rig"), kafka, scratch_expiry_s=1) as rig:
        yield rig
