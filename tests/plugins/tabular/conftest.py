from functools import partial

import pytest

from exports import in_postgres
from postgres import connection


@pytest.fixture(scope="session")
def postgres():
    with connection() as database:
        yield database


@pytest.fixture
def by_postgres(postgres):
    return partial(in_postgres, postgres)
