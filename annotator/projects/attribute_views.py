"""The page on which a project's attributes are defined, and its form."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.common.forms import LinesField, require_form
from annotator.core.attributes import MAX_NAME, PRESETS, SHORTCUTS, AttributeKind, AttributeRole, unused_key
from annotator.core.errors import InputError
from annotator.projects import access, attributes
from annotator.projects.models import Attribute, Role

SHORTCUT_CHOICES = [("", "No key"), *((digit, f"Shift+{digit}") for digit in SHORTCUTS)]


class AttributeForm(forms.ModelForm):
    """Each stored choice has a field of its own, so that changing its text renames it."""

    new_choices = LinesField(label="Choices", required=False, max_length=10_000, help_text="One to a line.")

    class Meta:
        model = Attribute
        fields = ["name", "kind", "applies_to"]
        labels = {"applies_to": "One value for"}
        help_texts = {
            "applies_to": "Choose each frame for what can change while a fish is in view. This cannot be "
            "changed later."
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        attribute = self.instance
        self._stored = dict(attribute.choices)
        self._digits = {value: digit for digit, value in attribute.shortcuts.items()}
        self._had_choices = attribute.kind == AttributeKind.CHOICE
        if attribute.pk is None:
            self.fields["new_choices"].help_text = "One to a line. Only a choice needs them."
            return
        del self.fields["applies_to"]
        if attribute.role:
            del self.fields["kind"]
        if not self._had_choices:
            self.fields["new_choices"].help_text = "One to a line, if you make it a choice."
            self._add_shortcut_field("shortcut", None, "Key")
            return
        self.fields["new_choices"].label = "More choices"
        for n, (value, label) in enumerate(self._stored.items()):
            self.fields[f"label_{n}"] = forms.CharField(
                required=False,
                max_length=MAX_NAME,
                initial=label,
                widget=forms.TextInput({"aria-label": f"Choice {n + 1}"}),
            )
            self._add_shortcut_field(f"shortcut_{n}", value, f"Key for {label}")

    def _add_shortcut_field(self, name: str, value: str | None, label: str) -> None:
        self.fields[name] = forms.ChoiceField(
            label=label,
            choices=SHORTCUT_CHOICES,
            required=False,
            initial=self._digits.get(value),
            widget=forms.Select({"aria-label": label}),
        )

    @property
    def plain_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("name", "kind", "applies_to", "shortcut") if name in self.fields]

    @property
    def choice_rows(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        rows = range(len(self._stored) if self.instance.pk and self._had_choices else 0)
        return [(self[f"label_{n}"], self[f"shortcut_{n}"]) for n in rows]

    def fill_choices(self) -> None:
        """Put the choices and shortcuts on the instance."""
        data, attribute = self.cleaned_data, self.instance
        choices: dict[str, str] = {}
        shortcuts: list[tuple[str, str | None]] = []
        if attribute.kind != AttributeKind.CHOICE:
            choices, shortcuts = self._stored, [(data.get("shortcut", ""), None)]  # kept for a change back
        else:
            for n, value in enumerate(self._stored):
                if label := data.get(f"label_{n}", "" if self._had_choices else self._stored[value]):
                    choices[value] = label
                    shortcuts.append((data.get(f"shortcut_{n}", ""), value))
            for label in data["new_choices"]:
                choices[unused_key(label, choices)] = label
        digits = [digit for digit, _ in shortcuts if digit]
        if twice := next((digit for digit in digits if digits.count(digit) > 1), None):
            raise InputError(f"Shift+{twice} is given to two choices.")
        attribute.choices = [list(pair) for pair in choices.items()]
        attribute.shortcuts = {digit: value for digit, value in shortcuts if digit}

    @property
    def shown_choices(self) -> str:
        """Sent back with the form, since the choices' fields go by position."""
        return "\n".join(self._stored)

    def clean(self) -> dict[str, Any] | None:
        if self.data.get("shown_choices", "").splitlines() != self.shown_choices.splitlines():
            raise forms.ValidationError("Its choices have just been changed. Open this page again.")
        return super().clean()


@require_GET
def attribute_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = access.get_project(request.user, project_id, Role.ANNOTATOR)
    rows = list(project.attributes.all())
    context = {
        "project": project,
        "attributes": [(row, attributes.attribute_json(row)) for row in rows],
        "presets": [each for role, each in PRESETS.items() if all(row.role != role for row in rows)],
        "can_edit": access.require_role(request.user, project.pk, Role.ANNOTATOR) >= Role.EXPERT,
    }
    return render(request, "projects/attributes.html", context)


@require_POST
def add_preset(request: HttpRequest, project_id: int) -> HttpResponse:
    project = access.get_project(request.user, project_id, Role.EXPERT)
    if (role := request.POST.get("role", "")) not in PRESETS:
        raise InputError("Choose life stage, sex or activity.")
    attributes.add_preset(project, AttributeRole(role))
    return redirect("projects:attributes", project.pk)


@require_form
def new_attribute(request: HttpRequest, project_id: int) -> HttpResponse:
    project = access.get_project(request.user, project_id, Role.EXPERT)
    return _attribute_form(request, Attribute(project=project), "Add an attribute")


@require_form
def edit_attribute(request: HttpRequest, attribute_id: int) -> HttpResponse:
    attribute = access.get_attribute(request.user, attribute_id, Role.EXPERT)
    return _attribute_form(request, attribute, f"Edit {attribute.name}")


def _attribute_form(request: HttpRequest, attribute: Attribute, title: str) -> HttpResponse:
    form = AttributeForm(request.POST or None, instance=attribute)
    if form.is_valid():
        try:
            form.fill_choices()
            attributes.save_attribute(attribute)
            return redirect("projects:attributes", attribute.project_id)
        except InputError as error:
            form.add_error(None, str(error))
    context = {"project": attribute.project, "form": form, "title": title}
    return render(request, "projects/attribute_form.html", context)


@require_POST
def delete_attribute(request: HttpRequest, attribute_id: int) -> HttpResponse:
    attribute = access.get_attribute(request.user, attribute_id, Role.EXPERT)
    attributes.remove_attribute(attribute)
    messages.success(request, f"Removed {attribute.name}. The fish keep their values, and exports hold them.")
    return redirect("projects:attributes", attribute.project_id)
