"""Labels that stand beside the turns in the file that conversations came from, as in MELD."""

from collections.abc import Collection, Iterator

from corpora.options import ImportOptions
from corpora.parts import part_text
from corpora.readers.files import Source
from corpora.readers.records import Record
from corpora.readers.texts import read_texts, stem


def labelled_turns(
    source: Source, columns: Collection[str], options: ImportOptions
) -> Iterator[Record]:
    """A record for each turn, with those of its fields that are among the questions' `columns`.

    The file is read as the texts were, so its turns come in the order of their parts. Its name stands
    for the annotator, unless a column names one.
    """
    for text in read_texts([source], "conversation", options, []):
        messages = text.messages or []
        labels = {
            name: text.metadata[name] for name in [*columns, "annotator"] if name in text.metadata
        }
        for index, (speaker, words) in enumerate(messages):
            fields = {"text_id": text.id, "part": index + 1, "annotator": stem(source.name)}
            fields["text"] = part_text([[speaker, words]])
            for name, values in labels.items():
                # A value that all turns share is kept only once.
                if isinstance(values, list) and len(values) == len(messages):
                    fields[name] = values[index]
                else:
                    fields[name] = values
            yield Record(f"{source.name}, conversation {text.id}", "turn", index + 1, fields)
