"""SAM 2's encoder and decoder on arrays, at any input size that is a multiple of 32."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Floats
from annotator.core.video.reader import RGB
from annotator.core.vision import models

MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255
EXCLUDE, INCLUDE, TOP_LEFT, BOTTOM_RIGHT = range(4)  # SAM's labels for points
Logits = NDArray[np.float32]


@dataclass(frozen=True)
class Embedding:
    levels: list[Any]  # feature maps at a quarter, an eighth and a sixteenth of the input
    positions: Any


class Network:
    """Calls SAM's encoder and decoder directly, because the model's `forward` fixes the input size."""

    def __init__(self, source: str) -> None:
        self._model = models.load("Sam2Model", source)
        self._dtype = models.fast_dtype()
        self._model.vision_encoder.to(self._dtype)

    def encode(self, square: RGB) -> Embedding:
        import torch

        model, decoder = self._model, self._model.mask_decoder
        pixels = models.to_tensor((square - MEAN) / DEVIATION).permute(2, 0, 1)[None]
        maps = model.vision_encoder(pixels.to(self._dtype)).fpn_hidden_states
        fine, middle, coarse = (level.float() for level in maps)
        coarse = coarse + model.no_memory_embedding.view(1, -1, 1, 1)
        steps = (torch.arange(coarse.shape[-1], device=coarse.device) + 0.5) / coarse.shape[-1]
        grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)
        positions = model.shared_image_embedding(grid).permute(2, 0, 1)[None]
        return Embedding([decoder.conv_s0(fine), decoder.conv_s1(middle), coarse], positions)

    def decode(
        self, embedding: Embedding, points: Floats, labels: list[int], earlier: Logits | None = None
    ) -> tuple[Logits, Floats]:
        """Three readings of the prompt, such as a stripe, a fish and a shoal, and the IoU expected of each.

        Points are shares of the input's side. `earlier` is a reading that they correct.
        """

        def batch(array: NDArray) -> Any:
            return models.to_tensor(array)[None, None]

        prompter = self._model.prompt_encoder
        places = points * prompter.input_image_size - 0.5
        sparse, _ = prompter(batch(places), batch(np.array(labels)), None, None)
        if earlier is None:
            dense = prompter.no_mask_embed.weight.view(1, -1, 1, 1)
        else:
            dense = prompter.mask_embed(batch(earlier))
        masks, scores, _, _ = self._model.mask_decoder(
            image_embeddings=embedding.levels[-1],
            image_positional_embeddings=embedding.positions,
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=True,
            high_resolution_features=embedding.levels[:-1],
        )
        return masks[0, 0].cpu().numpy(), models.to_doubles(scores[0, 0])
