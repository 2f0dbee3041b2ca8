"""Groups crops by how their fish look: `embedder` describes each once, `organise` and `join` cluster them."""

from annotator.core.appearance.clusters import organise
from annotator.core.appearance.embedding import DEFAULT_MODEL, Embedder, available_embedder, embedder
from annotator.core.appearance.joining import join
from annotator.core.appearance.values import Organised

__all__ = ["DEFAULT_MODEL", "Embedder", "Organised", "available_embedder", "embedder", "join", "organise"]
