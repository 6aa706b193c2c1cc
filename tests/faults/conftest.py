import random

import pytest

from tests.faults.ledger import Ledger
from tests.faults.network import Site, serving
from tests.faults.soak import SEED
from tests.support.project import EmbeddedProject


@pytest.fixture
def chance():
    print(f"HALLMARK_SEED={SEED}")
    return random.Random(SEED)


@pytest.fixture(scope="session")
def site():
    with serving(Site()) as site:
        yield site


@pytest.fixture(scope="session")
def shared_ledger(make_project, site):
    ledger = Ledger(make_project(name="ledger"), random.Random(SEED), site=site)
    ledger.heals()
    return ledger


@pytest.fixture
def ledger(shared_ledger):
    """A published source, as the last test left it. That saves a first run for each."""
    shared_ledger.site.fault = None
    if shared_ledger.published() != shared_ledger.expected():
        shared_ledger.heals()
    return shared_ledger


@pytest.fixture
def own_project(tmp_path):
    """A project with an empty data folder, whose runs start an embedded server of their own."""
    project = EmbeddedProject(tmp_path)
    yield project
    project.hallmark("down")


@pytest.fixture
def show(capsys):
    """Prints past pytest's capture."""

    def show(text):
        with capsys.disabled():
            print(f"\n{text}")

    return show
