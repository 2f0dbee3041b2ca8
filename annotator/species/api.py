"""The API for uploading crops, cleaning them and naming them.

To upload, start a batch, send it in parts, and have it read.
"""

from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import validate_request
from annotator.jobs.api import JobSerializer
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Role
from annotator.species import cleaning, job_queue, serializers, sheets
from annotator.species.access import CLEANING_ROLE, get_batch, get_cleaning_screen, get_sheet
from annotator.species.cleaning import read_cleaning_state
from annotator.species.crops import uploads
from annotator.species.serializers import CropBatchSerializer, CropPartSerializer


class CropBatches(APIView):
    @extend_schema(request=CropBatchSerializer, responses={201: CropBatchSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        project = get_project(request.user, project_id, Role.ADMIN)
        body = CropBatchSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        body.save(project=project, user=signed_in_user(request))
        return Response(body.data, 201)


class CropBatchParts(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=CropPartSerializer, responses={204: None})
    def post(self, request: Request, batch_id: int) -> Response:
        """One zip, or up to 500 pictures, each with its path. A part that is sent again is replaced."""
        batch = get_batch(request.user, batch_id)
        uploads.store_upload_part(batch, **validate_request(CropPartSerializer, request.data))
        return Response(status=204)


class FinishCropBatch(APIView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, batch_id: int) -> Response:
        """Read what was sent. Embedding and clustering follow."""
        return Response(JobSerializer(job_queue.queue_upload(get_batch(request.user, batch_id))).data, 202)


class NextCleaningScreen(APIView):
    @extend_schema(request=serializers.CleaningWishSerializer, responses=serializers.CleaningOfferSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Take the next screen. To preload, ask while the present one is open, and name it in `holding`."""
        project, user = get_project(request.user, project_id, CLEANING_ROLE), signed_in_user(request)
        wish = validate_request(serializers.CleaningWishSerializer, request.data)
        return Response(cleaning.offer_screen(project, user, **wish))


class CleaningScreenDetail(APIView):
    @extend_schema(responses=serializers.CleaningScreenSerializer)
    def get(self, request: Request, screen_id: int) -> Response:
        """The same grid, with the labels ranked afresh: a preloaded screen lacks those made since."""
        screen = get_cleaning_screen(request.user, screen_id)
        return Response(cleaning.screen_json(screen, read_cleaning_state(screen.project, screen.user)))


class CleaningScreenAnswer(APIView):
    @extend_schema(
        request=serializers.CleaningAnswerSerializer, responses=serializers.CleaningSavedSerializer
    )
    def put(self, request: Request, screen_id: int) -> Response:
        """Save the marks and the label. Sending it again replaces the earlier answer."""
        screen = get_cleaning_screen(request.user, screen_id)
        given = validate_request(serializers.CleaningAnswerSerializer, request.data)
        label = cleaning.answer_screen(screen, **given)
        progress = read_cleaning_state(screen.project, screen.user).progress
        return Response({"label": label and cleaning.labels_json([label])[0], "progress": progress})

    @extend_schema(responses={200: serializers.CleaningOfferSerializer})
    def delete(self, request: Request, screen_id: int) -> Response:
        """Undo the answer, and get the screen again. A label that only this answer used goes too."""
        screen = get_cleaning_screen(request.user, screen_id)
        cleaning.undo_screen(screen)
        state = read_cleaning_state(screen.project, screen.user)
        return Response({"screen": cleaning.screen_json(screen, state), "progress": state.progress})


class NextSheet(APIView):
    @extend_schema(request=serializers.SheetRequestSerializer, responses=serializers.NextSheetSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """The next sheet of at most 30 images to name. It is the same one until it is answered or skipped."""
        project, expert = get_project(request.user, project_id, Role.EXPERT), signed_in_user(request)
        wanted = validate_request(serializers.SheetRequestSerializer, request.data)
        sheet = sheets.next_sheet(project, expert, **wanted)
        return Response(sheets.naming_state(project, expert) | {"sheet": sheet and sheets.sheet_json(sheet)})


class SheetAnswers(APIView):
    @extend_schema(request=serializers.SheetAnswersSerializer, responses=serializers.NamingStateSerializer)
    def put(self, request: Request, sheet_id: int) -> Response:
        """Name a sheet's images. Sending it again replaces the earlier answers."""
        sheet = get_sheet(request.user, sheet_id)
        data = validate_request(serializers.SheetAnswersSerializer, request.data)
        sheets.answer_sheet(
            sheet,
            data["answer"]["names"] if data["answer"] else None,
            {each["crop"]: each["names"] for each in data["exceptions"]},
            clicks=data["clicks"],
            seconds=data["seconds"],
        )
        return Response(sheets.naming_state(sheet.project, sheet.expert))

    @extend_schema(responses={200: serializers.NextSheetSerializer})
    def delete(self, request: Request, sheet_id: int) -> Response:
        """Take back a sheet's answers, and get the sheet again."""
        sheet = get_sheet(request.user, sheet_id)
        sheets.undo_sheet(sheet)
        return Response(
            sheets.naming_state(sheet.project, sheet.expert) | {"sheet": sheets.sheet_json(sheet)}
        )
