"""Groups crops by how their fish look.

`load_embedder` describes each crop once. `cluster_crops` and `add_to_clusters` cluster them.
"""

from annotator.core.appearance.clustering import add_to_clusters, cluster_crops
from annotator.core.appearance.embedding import DEFAULT_MODEL, Embedder, available_embedder, load_embedder
from annotator.core.appearance.space import CropClusters

__all__ = [
    "DEFAULT_MODEL",
    "CropClusters",
    "Embedder",
    "add_to_clusters",
    "available_embedder",
    "cluster_crops",
    "load_embedder",
]
