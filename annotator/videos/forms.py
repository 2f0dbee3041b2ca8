from typing import Any

from django import forms

from annotator.projects.models import Project
from annotator.videos.models import Deployment, Video


class DeploymentField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Deployment) -> str:
        return obj.name


class DeploymentForm(forms.ModelForm):
    class Meta:
        model = Deployment
        fields = ["name", "site", "camera", "latitude", "longitude", "depth"]
        help_texts = {
            "latitude": "Decimal degrees (WGS 84); south is negative.",
            "longitude": "Decimal degrees; west is negative.",
        }


class VideoForm(forms.Form):
    name = forms.CharField(max_length=255, help_text="Imports find a video by this name.")
    deployment = DeploymentField(
        None, empty_label=None, help_text="It gives the site, camera, position and depth."
    )
    recorded_at = forms.DateTimeField(
        label="Recording time",
        required=False,
        help_text="Of the first frame, by the camera's clock.",
        widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S"),
    )
    frame_rate = forms.FloatField(label="True frame rate")

    def __init__(self, video: Video, data: Any = None) -> None:
        super().__init__(data, initial={name: getattr(video, name) for name in self.base_fields})
        _offer_deployments(self, video.project)
        if not video.frame_count:
            del self.fields["frame_rate"]
        elif video.file_rate:
            self.fields["frame_rate"].help_text = (
                f"The file says {video.file_rate:.5g} frames a second. Correct it if a clock in the picture "
                "disagrees. Times and playing speed follow; no annotation moves."
            )


class FolderForm(forms.Form):
    deployment = DeploymentField(None, required=False, empty_label="Decide later")
    by_subfolder = forms.BooleanField(
        label="Make each subfolder a deployment instead",
        required=False,
        help_text="For cameras that give their files the same names.",
    )

    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data)
        _offer_deployments(self, project)


def _offer_deployments(form: forms.Form, project: Project) -> None:
    field = form.fields["deployment"]
    assert isinstance(field, DeploymentField)
    field.queryset = project.deployments.all()
