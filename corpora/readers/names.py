"""The names that people commonly give to the column of a text, an id, a speaker and so on."""

import re
from collections.abc import Iterable
from functools import lru_cache

from corpora.readers.tables import FAMILIAR, TEXT, UNKNOWN

# The steps of a path that say nothing of what it leads to.
_CONTAINERS = re.compile(
    r"^(?:(?:data|message|row|fields|meta|metadata|content|attributes|payload|_source)\.)+(?=.)",
)


@lru_cache(maxsize=4096)
def bare(name: str) -> str:
    """Without punctuation, so that "Chat ID", chatId and data.chat.id are all chatid."""
    return re.sub(r"[\W_]", "", _CONTAINERS.sub("", name.lower()))


class Role:
    """Patterns for bare names, the likeliest first."""

    def __init__(self, patterns: str) -> None:
        self.patterns = [re.compile(pattern) for pattern in patterns.split()]
        self.rank = lru_cache(maxsize=4096)(self._rank)

    def _rank(self, name: str) -> tuple[int, int] | None:
        for place, pattern in enumerate(self.patterns):
            if pattern.fullmatch(bare(name)):
                return place, name.rstrip(".").count(".")
        return None

    def __contains__(self, name: str) -> bool:
        return self.rank(name) is not None

    def among(self, names: Iterable[str]) -> list[str]:
        """Those that fit, the likeliest first."""
        fitting = [name for name in names if name in self]
        return sorted(fitting, key=lambda name: self.rank(name) or ())

    def best(self, names: Iterable[str]) -> list[str]:
        """The likeliest, and any that are as likely."""
        fitting = self.among(names)
        return [name for name in fitting if self.rank(name) == self.rank(fitting[0])]


_ID = "(id|no|nr|num|number|key|uuid|sid)"
_MESSAGE = "(message|msg)?"
_STORY = "(dream|report|narrative|story|event|sentence)"
_CHAT = "(conversation|dialogue|dialog|convo|conv|chat|ticket|thread|session|case|call|interaction)"
_WHO = "(speaker|sender|author|from|participant|actor|user)"

STORY = Role(
    f"""text {_STORY}|dreamtext|content|body
    ({_STORY}|full|raw|plain)(text|body|report)|sentences""",
)
PARTS = Role("parts messages")
MESSAGE = Role(
    """text message|utterance|content|body
    (message|msg|comment|utterance|tweet|full|plain)(text|body|content)|msg|utt
    value|parts|sentence|line|comment|tweet""",
)
# Beside a list of replies, a help desk may keep the customer's first message here.
OPENING = Role(
    "description|(source|first|initial|opening)(message|msg)?(body|text|content)|firstmessage"
)
TRANSCRIPT = Role(f"transcript|dialogue|dialog|conversation|chat {_CHAT}(transcript|text|log)")
MESSAGES = Role(
    """parts messages turns utterances original dialogue dialog conversation chat conversations
    transcript log history contents""",
)

TEXT_ID = Role("textid id dreamid eventid storyid docid n no nr number")
# These count only where no two rows share one. A participant's id is never a text's.
OTHER_TEXT_ID = Role(
    f"""({_STORY}|text){_ID} uid|uuid|identifier
    (document|response|item|post|entry|record|review|tweet|comment|sample|row){_ID}""",
)
CHAT_ID = Role(
    f"""conversationid dialogueid dialogid convoid convid chatid ticketid sessionid
    textid id {_CHAT}{_ID}? (scene|dia)(id|no)""",
)
MESSAGE_ID = Role(f"id|(message|msg|tweet|comment|post|utterance){_ID}")

SPEAKER = Role(
    f"""speaker role sender from author {_MESSAGE}{_WHO}(name|displayname|username)?|character|who
    {_MESSAGE}{_WHO}(role|type|label)|direction {_MESSAGE}{_WHO}(id|idx|index|no)
    name|party|side|person""",
)
# A column of true and false that is named after a side.
IS_CUSTOMER = Role("(is|from|isfrom|by)?(inbound|incoming|customer|client|user|visitor)")
IS_AGENT = Role("(is|from|isfrom|by)?(outbound|outgoing|agent|admin|staff|bot|assistant)")
IS_NOTE = Role("(is)?(private|internal|note|internalnote|privatenote)")
IS_PUBLIC = Role("(is)?public")
MESSAGE_TYPE = Role("(message|msg|part|comment|event)?(type|kind|visibility)")

PART_NUMBER = Role("part (part|sentence)(no|nr|num|number|index)")
POSITION = Role(
    """turn(id|index|idx|no|nr|num|number)?
    (message|msg|utterance|utt|line)(index|idx|no|nr|num|number|order)|(utterance|utt)id
    position|order|(seq|sequence)(no|nr|number)? nr|no|n|number|index|idx|part""",
)
ROW_NUMBER = Role("nr|no|n|number|index|idx")
TIME = Role(
    f"""{_MESSAGE}(created|sent|posted|create)(at|on|time|date|utc|datetime)?
    {_MESSAGE}(timestamp|datetime|ts)(ms|utc)? {_MESSAGE}(time|starttime) {_MESSAGE}date""",
)
REPLY = Role("(in)?(reply|replies|response)to\\w*|parent(message|msg|comment|post|tweet)?(id)?")

_FAMILIAR = (TEXT_ID, OTHER_TEXT_ID, CHAT_ID, SPEAKER, POSITION, TIME)


@lru_cache(maxsize=4096)
def weight(name: str, is_chat: bool) -> int:
    """How much the name says that its row is a header."""
    texts = (MESSAGE, TRANSCRIPT, MESSAGES) if is_chat else (STORY, PARTS)
    if any(name in role for role in texts):
        return TEXT
    return FAMILIAR if any(name in role for role in _FAMILIAR) else UNKNOWN
