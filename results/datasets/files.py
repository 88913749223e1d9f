"""A frozen dataset as a file: one table, the data card, or a zip of everything."""

import zipfile
from collections.abc import Iterable, Iterator

import orjson
from django.http import StreamingHttpResponse

from results.datasets import content
from results.datasets.card import data_card
from results.datasets.models import Dataset
from results.exports.formats import FORMATS, as_csv, marking_failure, stream
from results.exports.pipe import Pipe
from results.exports.responses import download

FILE_FORMATS = ("zip", "md", *FORMATS)


def dataset_response(dataset: Dataset, format: str, *, bom: bool) -> StreamingHttpResponse:
    if format == "zip":
        pieces = as_zip(dataset)
    elif format == "md":
        pieces = iter([data_card(dataset).encode()])
    elif format == "jsonl":
        pieces = marking_failure(content.lines(dataset))
    else:
        pieces = stream(content.table(dataset), format, bom=bom)
    response = download(pieces, dataset.file_name, format)
    response["Partwise-SHA256"] = dataset.sha256
    return response


def members(dataset: Dataset) -> Iterator[tuple[str, Iterable[bytes]]]:
    yield "answers.jsonl", content.lines(dataset)
    yield "answers.csv", as_csv(content.table(dataset), bom=True)
    yield "README.md", [data_card(dataset).encode()]
    yield "codebook.json", [orjson.dumps(dataset.protocol.codebook(), option=orjson.OPT_INDENT_2)]
    yield "protocol.yaml", [dataset.protocol_source.encode()]
    for round in dataset.facts["rounds"]:
        if round["protocol_source"]:
            yield f"protocol-round-{round['number']}.yaml", [round["protocol_source"].encode()]


def as_zip(dataset: Dataset) -> Iterator[bytes]:
    """The same dataset gives the same bytes. A zip that breaks off lacks its index, so nothing opens it."""
    pipe, date = Pipe(), (dataset.changed_at or dataset.created_at).timetuple()[:6]
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, pieces in members(dataset):
            member = zipfile.ZipInfo(name, date)
            member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
            with archive.open(member, "w", force_zip64=name.startswith("answers")) as file:
                for piece in pieces:
                    file.write(piece)
                    yield pipe.take()
    yield pipe.take()
