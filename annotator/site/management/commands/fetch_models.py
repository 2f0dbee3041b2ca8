from typing import Any

from django.conf import settings

from annotator.common.commands import ShoalmarkCommand
from annotator.core.appearance import DEFAULT_MODEL
from annotator.core.errors import InputError
from annotator.core.learning import BACKBONE
from annotator.core.vision import pretrained
from annotator.core.vision.outline import DEFAULT_SAM


class Command(ShoalmarkCommand):
    help = "Download the pretrained models that the settings name, so that using them needs no internet."
    uses_database = False

    def handle(self, *args: Any, **given: Any) -> None:
        if not pretrained.has_ai_extra():
            self.stdout.write("The “ai” extra is not installed, so there are no models to fetch.")
            return
        sources = {
            "Contours": settings.OUTLINE_MODEL or DEFAULT_SAM,
            "Comparing crops": settings.CROP_MODEL or DEFAULT_MODEL,
            "Training": settings.BACKBONE_MODEL or BACKBONE,
        }
        missing = []
        for use, source in sources.items():
            if source.lower() == "off":
                self.stdout.write(f"{use}: the model is switched off.")
                continue
            try:
                self.stdout.write(f"{use}: {source} is in {pretrained.locate_model(source)}.")
            except pretrained.ModelMissing as error:
                self.stdout.write(f"{use}: {error}")
                missing.append(source)
        if missing:
            raise InputError(
                f"Could not fetch {', '.join(missing)}. Simpler methods are used until "
                "`shoalmark fetch_models` succeeds."
            )
