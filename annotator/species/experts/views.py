from collections import Counter

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods

from annotator.projects.access import get_project, role_of, user_of
from annotator.projects.models import Role
from annotator.species.experts.models import Difficulty, Obstacle, Questionnaire


@require_GET
def name(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    props = {
        "projectId": project.pk,
        "userId": request.user.pk,
        "cropsUrl": reverse("species:home", args=[project.pk]),
        "questionnaireUrl": reverse("experts:questionnaire", args=[project.pk]),
    }
    return render(request, "species/name.html", {"project": project, "props": props})


class QuestionnaireForm(forms.ModelForm):
    difficulty = forms.TypedChoiceField(
        label="How hard was it to name these fish?",
        choices=Difficulty.choices,
        coerce=int,
        widget=forms.RadioSelect,
    )
    obstacles = forms.MultipleChoiceField(
        label="What made it hard?",
        choices=Obstacle.choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    years = forms.IntegerField(
        label="For how many years have you studied these fish?", min_value=0, max_value=90, required=False
    )

    class Meta:
        model = Questionnaire
        fields = ["difficulty", "obstacles", "years", "comment"]
        labels = {"comment": "Anything else, such as species that cannot be told apart on video?"}
        widgets = {"comment": forms.Textarea({"rows": 3})}


@require_http_methods(["GET", "POST"])
def questionnaire(request: HttpRequest, project_id: int) -> HttpResponse:
    project, expert = get_project(request.user, project_id, Role.EXPERT), user_of(request)
    earlier = project.questionnaires.filter(expert=expert).first()
    form = QuestionnaireForm(request.POST if request.method == "POST" else None, instance=earlier)
    if form.is_valid():
        project.questionnaires.update_or_create(expert=expert, defaults=form.cleaned_data)
        messages.success(request, "Thank you. Your answers are saved, and you can change them here.")
        return redirect(request.path)
    context: dict[str, object] = {"project": project, "form": form, "tab": "Name"}
    if role_of(expert, project.pk) == Role.ADMIN:
        context["admin"] = True
        replies = list(project.questionnaires.select_related("expert").order_by("expert__username"))
        named = Counter(obstacle for reply in replies for obstacle in reply.obstacles)
        context["replies"] = [(r, [Obstacle(each).label for each in r.obstacles]) for r in replies]
        context["obstacles"] = [(Obstacle(each).label, count) for each, count in named.most_common()]
    return render(request, "species/questionnaire.html", context)
