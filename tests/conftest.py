import pytest
from hypothesis import settings

from tests.brokers import broker_in_docker, docker_has_kafka, local_broker
from tests.harness import Deployment

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "production: needs what scripts/install-production-tools installs")
    config.addinivalue_line("markers", "long: starts a deployment again and again, so scripts/soak runs it")


def pytest_itemcollected(item):
    if item.path.parent.name == "production":
        item.add_marker("production")


def pytest_collection_modifyitems(items):
    """Whatever runs whole deployments goes first, so that no worker is left alone with a long file at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("faults", "system", "upgrade"))


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with broker_in_docker() if docker_has_kafka() else local_broker(tmp_path_factory.mktemp("kafka")) as bootstrap:
        yield bootstrap


@pytest.fixture(scope="session")
def system(kafka, tmp_path_factory):
    """One deployment for all the tests that do it no harm. A test that needs quiet adds a tenant of its own."""
    with Deployment(tmp_path_factory.mktemp("system"), kafka) as deployment:
        yield deployment


@pytest.fixture
def deploy(request, tmp_path):
    """Makes deployments that last for one test. They are not started."""
    made = []

    def make(*, own_broker=False, **settings):
        bootstrap = None if own_broker else request.getfixturevalue("kafka")
        made.append(Deployment(tmp_path / f"home{len(made)}", bootstrap, **settings))
        return made[-1]

    yield make
    for deployment in made:
        deployment.stop()
