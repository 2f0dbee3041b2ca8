import av
import numpy as np


def grey_ramp(path, length=20):
    """Generated frames of 64x48. Frame n is a flat grey of 12 n."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=25, width=64, height=48)
        for n in range(length):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), 12 * n, np.uint8))))
        container.mux(stream.encode())
    return path
