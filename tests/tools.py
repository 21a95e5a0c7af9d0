"""Outside programs that some tests need."""

import os
import shutil

import pytest


def needs(program):
    """The program's path. Without it the test skips, except in CI, where it fails."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not on the PATH")
    return path
