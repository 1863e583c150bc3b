"""Arrays over nodes: a flag for each, a number for each, and a selection by row."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Ints = NDArray[np.int64]
Rows = NDArray[np.intp]
