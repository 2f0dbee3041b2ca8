"""Runs the editor's own saving code against this server. frontend/src/sync/simulation has the model."""

import json
import os
import subprocess

from rest_framework.authtoken.models import Token

from annotator.projects.taxa import delete_taxon
from tests.paths import ROOT

SEEDS = 4 * int(os.environ.get("SHOALMARK_FUZZ", "1"))


def test_tabs_on_a_bad_network_agree_and_lose_and_double_nothing(
    live_server, transactional_db, project, annotator, video
):
    taxa = list(project.taxa.all()[:4])
    setting = {
        "address": live_server.url,
        "token": Token.objects.create(user=annotator).key,
        "groundTruths": {seed: video.ground_truths.create(author=annotator).pk for seed in range(SEEDS)},
        "taxa": [taxon.pk for taxon in taxa],
    }
    delete_taxon(taxa[-1])
    run = subprocess.run(
        ["node_modules/.bin/vitest", "run", "--config", "src/sync/simulation/vitest.config.ts"],
        cwd=ROOT / "frontend",
        env=os.environ | {"SHOALMARK_SIMULATION": json.dumps(setting), "NO_COLOR": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"{SEEDS} passed" in run.stdout
