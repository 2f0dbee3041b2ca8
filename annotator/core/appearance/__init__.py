"""Groups crops by how their fish look: `embedder` describes each once, `organise` and `join` cluster them."""

from annotator.core.appearance.clusters import Organised, join, organise
from annotator.core.appearance.embedding import DEFAULT_MODEL, Embedder, embedder

__all__ = ["DEFAULT_MODEL", "Embedder", "Organised", "embedder", "join", "organise"]
