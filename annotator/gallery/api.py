from dataclasses import replace

import numpy as np
from django.db import transaction
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.assist.services import awaiting_first_decode, unfinished_jobs
from annotator.common.api import validate_request
from annotator.gallery import access, confirming, dealing, pages, serializers, stretches
from annotator.gallery.loops import draw_loop
from annotator.gallery.models import Page
from annotator.gallery.selectors import Pile
from annotator.jobs.models import JobState
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.taxa import taxon_props
from annotator.videos.access import get_video
from annotator.videos.picture_api import JPEG, unless_cached


class DealView(APIView):
    @extend_schema(request=serializers.GalleryDealSerializer, responses=serializers.GalleryDealtSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Deal yourself a page of proposed tracks, or of stretches in which to look for missed fish."""
        project = get_project(request.user, project_id, access.ROLE)
        asked = validate_request(serializers.GalleryDealSerializer, request.data)
        if asked.get("video") is not None:
            get_object_or_404(project.videos, pk=asked["video"])
        pile = Pile(
            signed_in_user(request), project, asked.get("video"), asked["second_opinion"], asked["holding"]
        )
        page = stretches.deal_stretches(pile) if asked["missed"] else dealing.deal_tiles(pile)
        everything = replace(pile, second_opinion=True)
        detecting = unfinished_jobs(project).exclude(state=JobState.PAUSED).count()
        return Response(
            {
                "page": page and page.pk,
                "loops": pages.loop_addresses(page) if page else [],
                "waiting": pile.count_waiting(),
                "with_others": 0
                if page
                else everything.proposals_to_deal().count() - pile.proposals_to_deal().count(),
                "detecting": detecting + len(awaiting_first_decode(project)),
                "unanalysed": pile.videos.exclude(pk__in=pile.runs.values("video")).count(),
                "has_videos": pile.videos.exists(),
                "in_tasks": pile.count_videos_in_tasks(),
                "drafts": [] if page else pile.drafts(),
            }
        )


def _change_answered(page: Page, answered: bool) -> bool:
    """False if it was so already, as when a request is sent twice. The page stays locked until the commit."""
    return bool(Page.objects.filter(pk=page.pk, answered=not answered).update(answered=answered))


class PageView(APIView):
    @extend_schema(responses=serializers.GalleryPageSerializer)
    def get(self, request: Request, page_id: int) -> Response:
        """What is still to be answered on a page of yours, with the names that are likeliest now."""
        page = access.get_page(signed_in_user(request), page_id)
        shown = pages.show_tiles(page) | {"stretches": stretches.show_stretches(page)}
        return Response(shown | {"taxa": taxon_props(page.project)})

    @extend_schema(request=serializers.GalleryAnswerSerializer, responses=serializers.GalleryResultSerializer)
    def put(self, request: Request, page_id: int) -> Response:
        """Answer the page, in your ground truth of each video. A second answer changes nothing."""
        page = access.get_page(signed_in_user(request), page_id)
        answer, late = validate_request(serializers.GalleryAnswerSerializer, request.data), 0
        with transaction.atomic():
            if _change_answered(page, True):
                verdicts = [confirming.Verdict(**each) for each in answer.get("verdicts", ())]
                late = confirming.confirm_tiles(page, verdicts, answer["skip_unlisted_taxa"])
                late += stretches.answer_stretches(
                    page, answer.get("searched", []), answer.get("incomplete", [])
                )
        return Response({"left_alone": late})

    @extend_schema(responses={200: serializers.GalleryResultSerializer})
    def delete(self, request: Request, page_id: int) -> Response:
        """Take the page's answer back. Fish that you have edited since stay."""
        page, edited = access.get_page(signed_in_user(request), page_id), 0
        with transaction.atomic():
            if _change_answered(page, False):
                edited = confirming.take_back_tiles(page)
                stretches.take_back_stretches(page)
        return Response({"left_alone": edited})


class MissedFishView(APIView):
    @extend_schema(request=serializers.MissedFishSerializer, responses={201: serializers.DrawnFishSerializer})
    def post(self, request: Request, gallery_stretch_id: int) -> Response:
        """Box a missed fish on one frame. It is followed both ways, and is dealt with your next tracks."""
        stretch = access.get_stretch(signed_in_user(request), gallery_stretch_id)
        asked = validate_request(serializers.MissedFishSerializer, request.data)
        fish = stretches.draw_missed_fish(stretch, asked["frame"], np.array(asked["box"]))
        return Response(fish, status.HTTP_201_CREATED)


class DrawnFishView(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, drawn_fish_id: int) -> Response:
        """Drop a fish that you boxed and have not confirmed."""
        fish = access.get_drawn_fish(signed_in_user(request), drawn_fish_id)
        with transaction.atomic():
            fish.delete()
            stretches.update_coverage(fish.user, fish.video)
        return Response(status=status.HTTP_204_NO_CONTENT)


class LoopView(APIView):
    @extend_schema(parameters=[serializers.LoopQuerySerializer], responses={(200, JPEG): bytes})
    def get(self, request: Request, video_id: int) -> HttpResponseBase:
        """Windows on some frames, in rows of eight in one picture. It holds nothing but the footage."""
        video = get_video(request.user, video_id)
        asked = validate_request(serializers.LoopQuerySerializer, request.query_params, video=video)
        size, version = (asked["width"], asked["height"]), f"{video.fingerprint}-{video.frame_count}"
        return unless_cached(request, version, lambda: (draw_loop(video, asked["cells"], size), JPEG))
