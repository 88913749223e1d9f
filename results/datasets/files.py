"""A frozen dataset as a file: one table, the data card, or a zip of everything."""

import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain

import orjson
from django.http import StreamingHttpResponse

from partwise.errors import Refused
from results.datasets import content
from results.datasets.card import data_card, protocol_file
from results.datasets.counts import Counts
from results.datasets.hub import front_matter
from results.datasets.manifest import ANSWERS, CODEBOOK, MANIFEST
from results.datasets.models import Dataset
from results.exports.csv import as_csv
from results.exports.formats import FORMATS, marking_failure, stream
from results.exports.pipe import Pipe
from results.exports.questionnaire import questionnaire_table
from results.exports.responses import download

FILE_FORMATS = ("zip", "md", *FORMATS)
# A file in the zip: its name and its content.
Member = tuple[str, Iterable[bytes]]


def dataset_response(
    dataset: Dataset, format: str, *, bom: bool, questionnaire: bool = False
) -> StreamingHttpResponse:
    if questionnaire and format != "zip":
        raise Refused("Only the zip can hold the questionnaire.")
    if format == "zip":
        extras = [("questionnaire.csv", replies_in(dataset))] if questionnaire else []
        pieces = as_zip(dataset, extras)
    elif format == "md":
        pieces = iter([data_card(dataset).encode()])
    elif format == "jsonl":
        pieces = marking_failure(content.lines(dataset))
    else:
        pieces = stream(content.table(dataset), format, bom=bom)
    response = download(pieces, dataset.file_name, format)
    response["Partwise-SHA256"] = dataset.sha256
    return response


def replies_in(dataset: Dataset) -> Iterator[bytes]:
    """Personal data is never frozen, so these are its annotators' replies as they stand now."""
    people = dataset.study.annotators.filter(pseudonym__in=Counts(dataset).annotators)
    return as_csv(questionnaire_table(dataset.study, people), bom=True)


def members(dataset: Dataset) -> Iterator[Member]:
    yield MANIFEST, [content.manifest(dataset).model_dump_json(indent=2).encode()]
    yield ANSWERS, content.lines(dataset)
    yield "answers.csv", as_csv(content.table(dataset), bom=True)
    yield "README.md", [(front_matter(dataset) + data_card(dataset)).encode()]
    yield CODEBOOK, [orjson.dumps(dataset.protocol.codebook(), option=orjson.OPT_INDENT_2)]
    yield "protocol.yaml", [dataset.protocol_source.encode()]
    for round in dataset.facts["rounds"]:
        if round["protocol_source"]:
            yield protocol_file(round), [round["protocol_source"].encode()]


def as_zip(dataset: Dataset, extras: Iterable[Member] = ()) -> Iterator[bytes]:
    """The same dataset gives the same bytes. A zip that breaks off has no index to open."""
    pipe = Pipe()
    date = (dataset.changed_at or dataset.created_at).timetuple()[:6]
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, pieces in chain(members(dataset), extras):
            member = zipfile.ZipInfo(name, date)
            member.compress_type = zipfile.ZIP_DEFLATED
            member.external_attr = 0o644 << 16  # Its permissions.
            # A streamed member must say beforehand that it may pass 2 GB.
            with archive.open(member, "w", force_zip64=name.startswith("answers")) as file:
                for piece in pieces:
                    file.write(piece)
                    yield pipe.take()
    yield pipe.take()
