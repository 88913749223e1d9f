from django import forms
from django.http import QueryDict
from pydantic import JsonValue

from annotation.models import Study
from partwise.errors import Refused
from results.datasets.models import Dataset
from training.engine.recipes import RECIPES
from training.engine.settings import read_assignments, settings_for
from training.models import Run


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

    learning_curve = forms.BooleanField(
        label="Draw a learning curve",
        required=False,
        help_text="It shows whether more annotation would help, and takes nearly twice as long.",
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
            if given.get("learning_curve"):
                lines.append("learning_curve=true")
            try:
                given["settings"] = settings_for(given["recipe"], read_assignments(lines))
            except Refused as error:
                self.add_error("settings", str(error))


CHAT_HINTS = {
    "dialogue": "A message on each line, starting with “Agent:” or “Customer:”.",
    "conversation": "A turn on each line, such as “Ann: You came!”",
}


class TextForm(forms.Form):
    """A text for a run's model to read."""

    text = forms.CharField(max_length=20_000, widget=forms.Textarea({"rows": 4, "dir": "auto"}))
    others = forms.CharField(
        label="Other people in it",
        required=False,
        max_length=2000,
        help_text="Optional. The words that name each, between commas: my sister, the driver.",
    )

    def __init__(self, run: Run, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.fields["text"].help_text = CHAT_HINTS.get(run.study.corpus.kind, "")
        has_others = run.study.protocol.experiencers in ("marked", "given")
        if run.recipe_settings.follows_one_person or not has_others:
            del self.fields["others"]

    def as_import(self) -> dict[str, JsonValue]:
        text: dict[str, JsonValue] = {"text": self.cleaned_data["text"]}
        names = [name.strip() for name in self.cleaned_data.get("others", "").split(",")]
        if any(names):
            text["experiencers"] = ["writer", *filter(None, names)]
        return text
