import pytest


@pytest.fixture(scope="session")
def logs(corpus):
    return corpus / "darshan"
