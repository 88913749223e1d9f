from typing import Any

from django import forms

from annotation.models import Study
from partwise.errors import Refused
from training.engine.settings import RECIPES, settings_from


class RunForm(forms.Form):
    recipe = forms.ChoiceField(choices=[(name, name) for name in RECIPES])
    dataset: "forms.ModelChoiceField[Any]" = forms.ModelChoiceField(
        None, label="Data", required=False, empty_label="The answers so far, frozen now"
    )
    settings = forms.CharField(
        label="Settings to change",
        required=False,
        max_length=200_000,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
        help_text="Optional. One on each line, such as epochs=5 or seed=2.",
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial={"recipe": "lstm"})
        self.fields["dataset"].queryset = study.datasets.order_by("-pk")  # type: ignore[attr-defined]

    def clean(self) -> None:
        given = self.cleaned_data
        if "recipe" in given and "settings" in given:
            try:
                given["settings"] = settings_from(given["recipe"], filter(str.strip, given["settings"].splitlines()))
            except Refused as error:
                self.add_error("settings", str(error))
