"""System programs that some tests need."""

import os
import shutil

import pytest

from tests.support.tiers import skip_if_quick


def require(*names, install, path=None):
    """The first of `names` that is installed. Without one, the test skips, or fails in CI."""
    skip_if_quick()
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return missing(f"{names[0]} is not installed: install {install}")


def missing(message):
    if os.environ.get("CI") == "true":
        pytest.fail(message, pytrace=False)
    pytest.skip(message)
