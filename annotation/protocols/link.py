"""A protocol's `link` section, for `recruiting: link`."""

import re
from typing import Annotated, Self
from urllib.parse import quote

from pydantic import Field, model_validator

from annotation.protocols.about import About
from annotation.protocols.questions.base import Section

LINK = ("recruiting", "link")
WEB_ADDRESS = re.compile(r"https?://[A-Za-z0-9.:\[\]-]+([/?#]\S*)?")


class Link(Section):
    id_parameter: Annotated[
        str,
        About(
            "The parameter that holds an id",
            "If another platform adds each person's id to the link, as in ?id=123.",
            is_short=True,
            only_with=LINK,
        ),
    ] = Field(default="", pattern=r"^[A-Za-z0-9_.-]{0,50}$")
    code: Annotated[
        str,
        About(
            "Completion code",
            "For those who finish.",
            page="finished",
            is_short=True,
            only_with=LINK,
        ),
    ] = Field(default="", max_length=100)
    return_url: Annotated[
        str,
        About(
            "Return address",
            "For those who finish. {id} and {code} are filled in.",
            page="finished",
            only_with=LINK,
        ),
    ] = Field(default="", max_length=2000)

    @model_validator(mode="after")
    def check_return_url(self) -> Self:
        if self.return_url and not WEB_ADDRESS.fullmatch(self.return_url):
            raise ValueError("return_url: give a whole address, like https://example.org/done")
        if "{id}" in self.return_url and not self.id_parameter:
            raise ValueError("id_parameter: the return address holds {id}, so name what brings it")
        if "{code}" in self.return_url and not self.code:
            raise ValueError("code: the return address holds {code}, so give one")
        return self

    def return_address(self, outside_id: str) -> str:
        """Empty if there is none, or if it needs an id that has been erased."""
        if "{id}" in self.return_url and not outside_id:
            return ""
        address = self.return_url.replace("{id}", quote(outside_id, safe=""))
        return address.replace("{code}", quote(self.code, safe=""))
