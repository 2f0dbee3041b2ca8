from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.projects.access import get_project, user_of
from annotator.projects.api_base import validate_request
from annotator.species.cleaning import answering, offering, selectors, serializers
from annotator.species.cleaning.access import ROLE, get_screen
from annotator.species.cleaning.state import read_state


class Screens(APIView):
    @extend_schema(request=serializers.CleaningWishSerializer, responses=serializers.CleaningOfferSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Take the next screen. To preload, ask while the present one is open, and name it in `holding`."""
        project, user = get_project(request.user, project_id, ROLE), user_of(request)
        wish = validate_request(serializers.CleaningWishSerializer, request.data)
        return Response(offering.offer(project, user, **wish))


class OneScreen(APIView):
    @extend_schema(responses=serializers.CleaningScreenSerializer)
    def get(self, request: Request, screen_id: int) -> Response:
        """The same grid, with the labels ranked afresh: a preloaded screen lacks those made since."""
        screen = get_screen(request.user, screen_id)
        return Response(selectors.screen_json(screen, read_state(screen.project, screen.user)))


class ScreenAnswer(APIView):
    @extend_schema(
        request=serializers.CleaningAnswerSerializer, responses=serializers.CleaningSavedSerializer
    )
    def put(self, request: Request, screen_id: int) -> Response:
        """Save the marks and the label. Sending it again replaces the earlier answer."""
        screen = get_screen(request.user, screen_id)
        given = validate_request(serializers.CleaningAnswerSerializer, request.data)
        label = answering.answer(screen, **given)
        progress = read_state(screen.project, screen.user).progress
        return Response({"label": label and selectors.labels_json([label])[0], "progress": progress})

    @extend_schema(responses={200: serializers.CleaningOfferSerializer})
    def delete(self, request: Request, screen_id: int) -> Response:
        """Undo the answer, and get the screen again. A label that only this answer used goes too."""
        screen = get_screen(request.user, screen_id)
        answering.undo(screen)
        state = read_state(screen.project, screen.user)
        return Response({"screen": selectors.screen_json(screen, state), "progress": state.progress})
