from dataclasses import replace

from annotator.site.demo_content import GOLD_CLIP, open_games
from annotator.species.models import Vote
from tests.games.match.stocking import Guest


def test_the_demo_can_be_played_against_a_simulated_expert(project):
    open_games(project, clip=replace(GOLD_CLIP, reef=replace(GOLD_CLIP.reef, frame_count=20)))
    assert {(vote.user.username, vote.user.is_simulated) for vote in Vote.objects.all()} == {
        ("simulated-expert", True)
    }
    guest = Guest(project)
    verdict = guest.choose(guest.query.crop.label)
    assert (verdict["points"], verdict["by_experts"]) == (3, True)
