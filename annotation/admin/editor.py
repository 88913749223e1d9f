"""The protocol editor between two requests. The server keeps none of it: it travels in the form."""

from dataclasses import dataclass, field

from django.core import signing
from django.http import QueryDict
from pydantic import ValidationError

from annotation.models import Study
from annotation.protocols.about import Tab
from annotation.protocols.doubts import refuse_doubtful
from annotation.protocols.editing.converting import as_mapping, draft_of, source_of
from annotation.protocols.editing.draft import Draft
from annotation.protocols.editing.form import Done, Form
from annotation.protocols.parsing import parse
from annotation.protocols.writing import is_same
from annotation.studies import frozen_keys

TABS = {tab.name.lower(): tab for tab in Tab}
YAML = "yaml"


@dataclass
class Editor:
    study: Study
    # The protocol as it stands in the editor.
    source: str
    # A key of TABS, or YAML.
    tab: str = YAML
    draft: Draft | None = None
    # The names of the fields that were just changed.
    changed: list[str] = field(default_factory=list)
    done: Done = field(default_factory=Done)

    def read(self, posted: QueryDict) -> None:
        """The fields count, unless the YAML is no longer the one that they were drawn with."""
        self.source = posted.get("source", "").replace("\r\n", "\n")
        tab = posted.get("tab", YAML)
        if tab not in TABS:
            return
        try:
            packed = signing.loads(posted.get("draft", ""), salt=self.salt())
            self.draft = Draft.model_validate(packed)
        except (signing.BadSignature, ValidationError):
            return
        self.tab = tab
        self.changed = self.form().read(TABS[tab], dict(posted.lists()))
        self.source = source_of(self.draft)

    def press(self, verb: str, name: str) -> None:
        if verb == "tab":
            self.go_to(name)
        elif verb == "discard":
            self.source, self.draft = self.study.protocol_source, None
            self.done = Done("Discarded the changes.", f"tab-{self.tab}")
            self.go_to(self.tab)
        elif self.draft and verb != "update":
            self.done = self.form().press(verb, name)
            self.source = source_of(self.draft)

    def go_to(self, tab: str) -> None:
        """Raises Refused, and stays with the YAML, if the forms would misread or lose any of it."""
        if tab not in TABS:
            self.tab, self.draft = YAML, None
            return
        if self.draft is None:
            self.check_meaning()
            self.draft = draft_of(self.source)
        self.tab = tab

    def check_meaning(self) -> None:
        refuse_doubtful(self.source, known=self.study.protocol_source)

    def form(self) -> Form:
        assert self.draft
        return Form(self.draft, self.study.corpus.kind)

    def freeze(self) -> None:
        """A key that was changed before it froze stays open, or the change could not be undone."""
        assert self.draft
        stored = as_mapping(parse(self.study.protocol_source))
        edited = as_mapping(parse(self.source))
        self.draft.frozen = {}
        for name, reason in frozen_keys(self.study).items():
            if is_same(stored.get(name, ""), edited.get(name, "")):
                self.draft.frozen[name] = reason

    def packed_draft(self) -> str:
        if self.draft is None:
            return ""
        plain = self.draft.model_dump(exclude_defaults=True)
        return signing.dumps(plain, salt=self.salt(), compress=True)

    def salt(self) -> str:
        """It ties a draft to its YAML, however a browser has changed the ends of the lines."""
        return "\n".join([__name__, *self.source.splitlines()])
