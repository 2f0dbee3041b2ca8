from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.projects.access import get_project, user_of
from annotator.projects.api_base import validate_request
from annotator.projects.models import Role
from annotator.species.experts import naming, piles, schemas, selectors
from annotator.species.experts.access import get_sheet


class Sheets(APIView):
    @extend_schema(request=schemas.SheetRequestSerializer, responses=schemas.NextSheetSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """The next sheet of at most 30 images to name. It is the same one until it is answered or skipped."""
        project, expert = get_project(request.user, project_id, Role.EXPERT), user_of(request)
        wanted = validate_request(schemas.SheetRequestSerializer, request.data)
        sheet = piles.next_sheet(project, expert, **wanted)
        return Response(selectors.state(project, expert) | {"sheet": sheet and selectors.sheet_json(sheet)})


class OneSheet(APIView):
    @extend_schema(request=schemas.SheetAnswersSerializer, responses=schemas.NamingStateSerializer)
    def put(self, request: Request, sheet_id: int) -> Response:
        """Name a sheet's images. Sending it again replaces the earlier answers."""
        sheet = get_sheet(request.user, sheet_id)
        data = validate_request(schemas.SheetAnswersSerializer, request.data)
        naming.answer_sheet(
            sheet,
            data["answer"]["names"] if data["answer"] else None,
            {each["crop"]: each["names"] for each in data["exceptions"]},
            clicks=data["clicks"],
            seconds=data["seconds"],
        )
        return Response(selectors.state(sheet.project, sheet.expert))

    @extend_schema(responses={200: schemas.NextSheetSerializer})
    def delete(self, request: Request, sheet_id: int) -> Response:
        """Take back a sheet's answers, and get the sheet again."""
        sheet = get_sheet(request.user, sheet_id)
        naming.undo_sheet(sheet)
        return Response(selectors.state(sheet.project, sheet.expert) | {"sheet": selectors.sheet_json(sheet)})
