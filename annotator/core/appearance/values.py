import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]  # one for each crop
