import pytest


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(scratch_folder):
    pass
