import os
import subprocess
import sys

import pytest


def test_the_loops_compile_where_no_folder_may_be_written(tmp_path):
    pytest.importorskip("numba")
    (tmp_path / "file").touch()
    # Permissions would not stop root, so Numba gets one place to try, and that cannot be made.
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    script = """
import numpy as np
from simulation.scheduler.framework import kernels

found = np.zeros((kernels.FOUND_HEIGHT, 3), np.int64)
found[kernels.ROWS], found[kernels.TOTALS] = (4, 5, 6), (1, 9, 2)
print(*kernels.choose(found, 3, 0.0), len(kernels.choose.signatures))
"""

    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | nowhere)

    assert printed.split() == [b"5", b"1", b"1"]
