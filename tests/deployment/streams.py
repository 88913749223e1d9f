"""An application for test_server.py: /whole streams a megabyte, and /broken fails after it."""

from django.http import StreamingHttpResponse

from partwise.gateway import Gateway


def numbers(broken):
    yield from (b"%09d\n" % number for number in range(100_000))
    if broken:
        raise ConnectionError("the database went away")


def stream(environ, start_response):
    start_response("200 OK", [])
    return StreamingHttpResponse(numbers(environ["PATH_INFO"] == "/broken"))


application = Gateway(stream)
