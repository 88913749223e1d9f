import logging
import re


class WithoutTokens(logging.Formatter):
    """Django logs the address of a failed request, and an annotator's is their only password."""

    def format(self, record: logging.LogRecord) -> str:
        return re.sub(r"/([at])/[\w-]{20,}", r"/\1/...", super().format(record))
