"""An application for test_server.py: /whole streams a megabyte, /broken fails after it, and /endless goes on."""

from itertools import repeat

from django.http import StreamingHttpResponse

from partwise.gateway import Gateway


def numbers(broken):
    yield from (b"%09d\n" % number for number in range(100_000))
    if broken:
        raise ConnectionError("the database went away")


def stream(environ, start_response):
    start_response("200 OK", [])
    if environ["PATH_INFO"] == "/endless":
        return StreamingHttpResponse(repeat(b"x" * 100_000))
    return StreamingHttpResponse(numbers(environ["PATH_INFO"] == "/broken"))


application = Gateway(stream)
