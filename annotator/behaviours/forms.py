from django import forms

from annotator.behaviours.presets import MAX_PRESETS


def _cell_field(label: str, max_length: int, **attrs: str) -> forms.CharField:
    widget = forms.TextInput({"aria-label": label, **attrs})
    return forms.CharField(max_length=max_length, required=False, widget=widget)


class MeaningForm(forms.Form):
    species = _cell_field("Species", 200, list="species-names")
    solitary = _cell_field("What solitary means", 100)
    pairing = _cell_field("What pairing means", 100)


MeaningForms = forms.formset_factory(MeaningForm, extra=1, max_num=MAX_PRESETS, validate_max=True)
