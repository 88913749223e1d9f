"""The admin's forms as a browser without scripts sends them: with every field that the page holds."""

from html.parser import HTMLParser
from urllib.parse import urljoin


class Reader(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.forms, self.controls, self.form, self.open, self.select = [], [], None, None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        node = {"tag": tag, "words": "", "owner": self.form, **dict(attributes)}
        if tag == "form":
            self.form = node
            self.forms.append(node)
        elif tag == "option" and self.select and ("selected" in node or "value" not in self.select):
            self.select["value"] = node["value"]
        elif tag in ("input", "button", "textarea", "select"):
            self.controls.append(node)
            self.open = node if tag in ("button", "textarea") else None
            self.select = node if tag == "select" else None

    def handle_data(self, data):
        if self.open:
            self.open["words"] += data

    def handle_endtag(self, tag):
        if tag == "form":
            self.form = None
        elif tag in ("button", "textarea"):
            self.open = None

    def controls_of(self, form):
        return [each for each in self.controls if each["owner"] is form or each.get("form", 0) == form.get("id")]


def is_button(control, label=""):
    words = control["words"] if control["tag"] == "button" else control.get("value") or ""
    return (control["tag"] == "button" or control.get("type") == "submit") and words.strip().startswith(label)


class Form:
    """The form of a page that has a button whose label starts with `label`."""

    def __init__(self, client, response, label):
        page, self.client, self.label = Reader(response.text), client, label
        holders = [form for form in page.forms if any(is_button(each, label) for each in page.controls_of(form))]
        assert holders, f"There is no button {label!r} on the page"
        self.controls = page.controls_of(holders[0])
        self.address = urljoin(response.wsgi_request.get_full_path(), holders[0].get("action", "")).partition("#")[0]
        self.page, self.fields = response.wsgi_request.build_absolute_uri(), {}
        for control in self.controls:
            is_unticked = control.get("type") in ("checkbox", "radio") and "checked" not in control
            if "name" in control and not is_button(control) and not is_unticked:
                value = control.get("value") or ("on" if control.get("type") == "checkbox" else "")
                if control["tag"] == "textarea":
                    value = control["words"].removeprefix("\n").replace("\n", "\r\n")
                self.fields.setdefault(control["name"], []).append(value)

    @classmethod
    def at(cls, client, address, label):
        return cls(client, client.get(address, follow=True), label)

    def data(self, label=None, nth=0, **typed):
        button = [each for each in self.controls if is_button(each, label or self.label)][nth]
        pressed = {button["name"]: button.get("value") or ""} if "name" in button else {}
        return self.fields | typed | pressed

    def send(self, label=None, nth=0, origin="http://testserver", **typed):
        data = self.data(label, nth, **typed)
        return self.client.post(self.address, data, follow=True, headers={"Origin": origin, "Referer": self.page})


def press(client, response, label, **typed):
    return Form(client, response, label).send(**typed)


def log_in_browser(page, live_server, client):
    """With the session of a test client that is logged in."""
    cookie = {"name": "sessionid", "value": client.cookies["sessionid"].value, "url": live_server.url}
    page.context.add_cookies([cookie])
