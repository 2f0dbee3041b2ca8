"""Groups crops by how their fish look.

`embedder` describes each crop once. `organise` and `join` cluster them.
"""

from annotator.core.appearance.clustering import join, organise
from annotator.core.appearance.embedding import DEFAULT_MODEL, Embedder, available_embedder, embedder
from annotator.core.appearance.space import CropClusters

__all__ = [
    "DEFAULT_MODEL",
    "CropClusters",
    "Embedder",
    "available_embedder",
    "embedder",
    "join",
    "organise",
]
