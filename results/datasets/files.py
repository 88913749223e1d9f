"""A frozen dataset as a file: one table, the data card, or a zip of everything."""

import zipfile
from collections.abc import Iterable, Iterator

import orjson
from django.http import StreamingHttpResponse

from results.datasets import content
from results.datasets.card import data_card, protocol_file
from results.datasets.manifest import ANSWERS, CODEBOOK, MANIFEST
from results.datasets.models import Dataset
from results.exports.csv import as_csv
from results.exports.formats import FORMATS, marking_failure, stream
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
    yield MANIFEST, [content.manifest(dataset).model_dump_json(indent=2).encode()]
    yield ANSWERS, content.lines(dataset)
    yield "answers.csv", as_csv(content.table(dataset), bom=True)
    yield "README.md", [data_card(dataset).encode()]
    yield CODEBOOK, [orjson.dumps(dataset.protocol.codebook(), option=orjson.OPT_INDENT_2)]
    yield "protocol.yaml", [dataset.protocol_source.encode()]
    for round in dataset.facts["rounds"]:
        if round["protocol_source"]:
            yield protocol_file(round), [round["protocol_source"].encode()]


def as_zip(dataset: Dataset) -> Iterator[bytes]:
    """The same dataset gives the same bytes. A zip that breaks off has no index to open."""
    pipe = Pipe()
    date = (dataset.changed_at or dataset.created_at).timetuple()[:6]
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, pieces in members(dataset):
            member = zipfile.ZipInfo(name, date)
            member.compress_type = zipfile.ZIP_DEFLATED
            member.external_attr = 0o644 << 16  # Its permissions.
            # A streamed member must say beforehand that it may pass 2 GB.
            with archive.open(member, "w", force_zip64=name.startswith("answers")) as file:
                for piece in pieces:
                    file.write(piece)
                    yield pipe.take()
    yield pipe.take()
