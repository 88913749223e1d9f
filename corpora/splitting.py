"""Split a narrative into sentences."""

import sentencex


def split_sentences(text: str, language: str = "en") -> list[str]:
    """The sentences of a text, in order. Only the white space between them is left out."""
    return [sentence for piece in sentencex.segment(language, text) if (sentence := piece.strip())]
