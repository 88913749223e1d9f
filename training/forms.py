from annotation.models import Study
from django import forms
from django.http import QueryDict
from partwise.errors import Refused
from results.datasets.models import Dataset

from training.engine.recipes import RECIPES
from training.engine.settings import read_assignments, settings_for


class RunForm(forms.Form):
    recipe = forms.ChoiceField(choices=[(name, name) for name in RECIPES])
    dataset: "forms.ModelChoiceField[Dataset]" = forms.ModelChoiceField(
        None, label="Data", required=False, empty_label="The answers so far, frozen now"
    )
    settings = forms.CharField(
        label="Settings to change",
        required=False,
        max_length=200_000,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
        help_text="Optional. One on each line, such as epochs=5 or seed=2.",
    )

    def __init__(self, study: Study, data: QueryDict | None) -> None:
        super().__init__(data, initial={"recipe": "lstm"})
        datasets = self.fields["dataset"]
        assert isinstance(datasets, forms.ModelChoiceField)
        datasets.queryset = study.datasets.order_by("-pk")

    def clean(self) -> None:
        given = self.cleaned_data
        if "recipe" in given and "settings" in given:
            lines = [line for line in given["settings"].splitlines() if line.strip()]
            try:
                given["settings"] = settings_for(given["recipe"], read_assignments(lines))
            except Refused as error:
                self.add_error("settings", str(error))
