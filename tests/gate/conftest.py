import pytest

from tests.support.shop import add_shop


@pytest.fixture
def shop(make_project):
    """A project whose source `shop` is published, with the amounts 10, 20 and 30."""
    project = make_project(name="shop")
    add_shop(project)
    project.hallmark("run", "shop")
    return project
