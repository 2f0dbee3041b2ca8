import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = Path(os.environ.get("SHOALMARK_SAMPLES", ROOT.parent / "shared" / "data")).resolve()
