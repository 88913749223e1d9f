"""A stand-in for Prolific's API on the loopback interface, written from its documentation, quirks included."""

import base64
import hmac
import json
import math
import re
import secrets
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

TOKEN = "stand-in-token-Zq8"
WORKSPACE, PROJECT = "a" * 24, "b" * 24
HOLDS_A_PLACE = ("RESERVED", "ACTIVE", "AWAITING REVIEW", "APPROVED")
PAGE_SIZE = 25
FILTERS = [
    {"filter_id": "age", "title": "Age", "type": "range", "min": 18, "max": 100},
    {"filter_id": "approval_rate", "title": "Approval Rate", "type": "range", "min": 0, "max": 100},
    {"filter_id": "first-language_old", "title": "First Language", "type": "select", "choices": {"3": "English"}},
    {"filter_id": "first-language", "title": "First Language", "type": "select", "choices": {"18": "English"}},
    {"filter_id": "fluent-languages", "title": "Fluent languages", "type": "select", "choices": {"19": "English"}},
    {
        "filter_id": "current-country-of-residence",
        "title": "Current Country of Residence",
        "type": "select",
        "choices": {"0": "United Kingdom", "1": "United States", "7": "Korea, Republic of"},
    },
]
STUDY_FIELDS = (
    "name description external_study_url prolific_id_option total_available_places estimated_completion_time reward "
    "completion_codes"
)
STUDY_MOVES = {
    "PUBLISH": (["UNPUBLISHED"], "ACTIVE"),
    "PAUSE": (["ACTIVE"], "PAUSED"),
    "START": (["PAUSED"], "ACTIVE"),
    "STOP": (["ACTIVE", "PAUSED"], "COMPLETED"),
}
KEPT_TAGS = "b|i|em|strong|s|u|h1|h2|ol|ul|li|p"
KEYS = "/.well-known/study/jwks.json"
ROUTES = []


class No(Exception):
    def __init__(self, detail, status=400):
        self.status, self.body = status, {"error": {"status": status, "error_code": 1, "title": "No", "detail": detail}}


def route(method, pattern):
    return lambda handler: ROUTES.append((method, pattern.replace("{}", "([^/]+)"), handler)) or handler


def new_id():
    return secrets.token_hex(12)


def with_fees(amount):
    return round(amount * 1.4)


@cache
def private_key(name):
    return rsa.generate_private_key(65537, 2048)


def found(table, key):
    if key not in table:
        raise No("Not found.", 404)
    return table[key]


class Prolific:
    def __init__(self):
        self.lock = threading.RLock()
        self.studies, self.submissions, self.bulk, self.subscriptions = {}, {}, {}, {}
        self.balance, self.currency, self.secret = 1_000_000, "GBP", None
        self.calls, self.faults, self.messages = [], [], []
        # Its OpenAPI file wraps a new subscription in a list, and its guide does not.
        self.wraps_subscriptions = True
        # With `slow_bonuses`, money that it has accepted waits in `unpaid` until a test moves it.
        self.slow_bonuses, self.unpaid, self.transactions = False, [], []
        self.key_name = "first"

    # What a test does to it

    def fail(self, method, pattern, how, times=1):
        """`how` is a status, "lost" (done, but no answer), "late" (done, answered too late), "down", or a function.

        ("after", status) does the work, and then answers with the status. None lets a call through.
        """
        self.faults += [(method, pattern, how)] * times

    def count(self, method, pattern):
        return sum(used == method and bool(re.search(pattern, path)) for used, path in self.calls)

    @property
    def study(self):
        return list(self.studies.values())[-1]

    def has_place(self):
        used = [each for each in self.submissions.values() if each["study_id"] == self.study["id"]]
        used = sum(each["status"] in HOLDS_A_PLACE for each in used)
        return self.study["status"] == "ACTIVE" and used < self.study["total_available_places"]

    def begin(self, study_id=None):
        """A participant takes a place."""
        assert study_id or self.has_place()
        submission = {
            "id": new_id(),
            "participant": new_id(),
            "study_id": study_id or self.study["id"],
            "status": "ACTIVE",
            "started_at": datetime.now(UTC).isoformat(),
            "completed_at": None,
            "entered_code": None,
            "return_requested": None,
            "bonus_payments": [],
        }
        return self.submissions.setdefault(submission["id"], submission)

    def submit(self, submission, code, minutes=3):
        """Someone who has timed out may still be able to submit."""
        if submission["status"] not in ("ACTIVE", "TIMED-OUT"):
            return
        completed = datetime.fromisoformat(submission["started_at"]) + timedelta(minutes=minutes)
        submission.update(status="AWAITING REVIEW", entered_code=code or "NOCODE", completed_at=completed.isoformat())
        for each in self.studies[submission["study_id"]]["completion_codes"]:
            if each["code"] == code and each["actions"][0]["action"] == "REQUEST_RETURN":
                submission["return_requested"] = completed.isoformat()

    def publish(self):
        """On its own site."""
        self.move_study(self.study["id"], "PUBLISH")

    def move_money(self):
        for who, pence in self.unpaid:
            self.submissions[who]["bonus_payments"].append(float(pence))
        self.unpaid = []

    def secure_token(self, submission, age=0, key_name=None, **changed):
        """What it adds to a secure study's link."""
        study, issued = self.studies[submission["study_id"]], int(datetime.now(UTC).timestamp()) - age
        about = {"PROLIFIC_PID": submission["participant"], "STUDY_ID": study["id"], "SESSION_ID": submission["id"]}
        claims = {
            "iss": "https://www.prolific.com",
            "iat": issued,
            "exp": issued + 120,
            "aud": f"{study['external_study_url'].partition('?')[0]}?{urlencode(about)}",
            "sub": submission["id"],
            "prolific": about | {"workspace_id": WORKSPACE},
        }
        return jwt.encode(claims | changed, private_key(key_name or self.key_name), "RS256", {"kid": self.key_name})

    def earned(self, submission):
        reward = self.studies[submission["study_id"]]["reward"] * (submission["status"] == "APPROVED")
        return reward + sum(submission["bonus_payments"])

    def event(self, submission):
        """The body and headers of a webhook about the submission as it is now."""
        fields = {"resource_id": submission["id"], "participant_id": submission["participant"]}
        return self.signed({"event_type": "submission.status.change", "status": submission["status"], **fields})

    def signed(self, event):
        body = json.dumps(event, indent=1).encode()
        signature = base64.b64encode(hmac.digest(self.secret.encode(), b"1700000000" + body, "sha256")).decode()
        return body, {"X-Prolific-Request-Timestamp": "1700000000", "X-Prolific-Request-Signature": signature}

    # Its API

    def answer(self, method, path, query, body):
        for known, pattern, handler in ROUTES:
            if known == method and (match := re.fullmatch(pattern, path)):
                with self.lock:
                    return handler(self, *match.groups(), **query, **body)
        raise No("Not found.", 404)

    @route("GET", "/workspaces/")
    def workspaces(self):
        return {"results": [{"id": WORKSPACE, "title": "Lab"}]}

    @route("GET", "/workspaces/{}/projects/")
    def projects(self, workspace):
        return {"results": [{"id": PROJECT, "title": "Dreams"}]}

    @route("GET", "/workspaces/{}/balance/")
    def funds(self, workspace):
        return {"currency_code": self.currency, "available_balance": self.balance}

    @route("GET", "/reward-recommendations/")
    def rates(self, workspace_id, currency):
        return [{"min_reward_per_hour": 650, "recommended_reward_per_hour": 900}]

    @route("GET", "/filters/")
    def filters(self, workspace_id):
        return {"results": FILTERS}

    @route("POST", "/study-cost-calculator/")
    def cost(self, reward, total_available_places):
        return {"total_cost": with_fees(reward * total_available_places)}

    @route("GET", "/studies/{}/cost/")
    def study_cost(self, key, is_projected="false"):
        """Until the study runs, only its projected cost is above zero."""
        study = found(self.studies, key)
        rewards = study["reward"] * study["total_available_places"] if is_projected == "true" else 0
        tax = (with_fees(rewards) - rewards) // 6
        parts = {"rewards": rewards, "fees": with_fees(rewards) - rewards - tax + study.get("extra_fee", 0), "tax": tax}
        return {
            "rewards": {name: {"amount": amount, "currency": self.currency} for name, amount in parts.items()},
            "bonuses": {name: {"amount": 0, "currency": self.currency} for name in parts},
        }

    @route("GET", KEYS)
    def public_keys(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(private_key(self.key_name).public_key(), as_dict=True)
        return {"keys": [key | {"kid": self.key_name, "alg": "RS256", "use": "sig"}]}

    @route("GET", "/projects/{}/studies/")
    def project_studies(self, project):
        studies = [study for study in self.studies.values() if study["project"] == project]
        return {"results": [{name: study[name] for name in ("id", "internal_name", "status")} for study in studies]}

    @route("POST", "/studies/")
    def create_study(self, **study):
        if missing := [name for name in STUDY_FIELDS.split() if not study.get(name)]:
            raise No({name: ["This field is required."] for name in missing})
        minutes = study["estimated_completion_time"]
        if study["maximum_allowed_time"] < 2 + 2 * minutes + 2 * math.sqrt(minutes):
            raise No({"maximum_allowed_time": ["Too short."]})
        if not set(study.get("content_warnings", ())) <= {"sensitive", "explicit"}:
            raise No({"content_warnings": ["Not a valid choice."]})
        study["description"] = re.sub(rf"<(?!/?(?:{KEPT_TAGS})>)[^>]*>", "", study["description"])
        study |= {"id": new_id(), "status": "UNPUBLISHED"}
        study.setdefault("content_warnings", [])
        return self.studies.setdefault(study["id"], study)

    @route("GET", "/studies/{}/")
    def read_study(self, key):
        return found(self.studies, key)

    @route("DELETE", "/studies/{}/")
    def delete_study(self, key):
        if found(self.studies, key)["status"] != "UNPUBLISHED":
            raise No("Only drafts can be deleted.")
        return self.studies.pop(key)

    @route("PATCH", "/studies/{}/")
    def set_places(self, key, total_available_places):
        study = found(self.studies, key)
        added = total_available_places - study["total_available_places"]
        if study["status"] != "UNPUBLISHED":
            if added < 0:
                raise No({"total_available_places": ["Places can only go up."]})
            self.balance -= with_fees(added * study["reward"])
        study["total_available_places"] = total_available_places
        if added and study["status"] in ("COMPLETED", "AWAITING REVIEW"):
            study["status"] = "ACTIVE"
        return study

    @route("POST", "/studies/{}/transition/")
    def move_study(self, key, action):
        study, (sources, target) = found(self.studies, key), STUDY_MOVES[action]
        if study["status"] not in sources:
            raise No(f"Cannot {action} a study that is {study['status']}.")
        if action == "PUBLISH":
            self.balance -= with_fees(study["reward"] * study["total_available_places"])
        study["status"] = target
        return study

    @route("GET", "/submissions/")
    def list_submissions(self, study, page="1", page_size="20", ordering="", status=""):
        rows = [each for each in self.submissions.values() if each["study_id"] == study]
        rows = [each for each in rows if status in ("", each["status"].replace(" ", "_"))]
        size = min(int(page_size), PAGE_SIZE)
        start = (int(page) - 1) * size
        if start and start >= len(rows):
            raise No("Invalid page.", 404)
        query = urlencode({"study": study, "page": int(page) + 1, "page_size": size})
        following = f"{self.url}/submissions/?{query}" if start + size < len(rows) else None
        shared = ("id", "status", "started_at", "completed_at", "return_requested")
        results = [
            {name: each[name] for name in shared}
            | {"participant_id": each["participant"], "study_code": each["entered_code"]}
            for each in rows[start : start + size]
        ]
        return {"results": results, "meta": {"count": len(rows)}, "_links": {"next": {"href": following}}}

    @route("GET", "/submissions/{}/")
    def read_submission(self, key):
        return found(self.submissions, key)

    @route("POST", "/submissions/{}/transition/")
    def move_submission(self, key, action, message="", rejection_category=None):
        submission, target = found(self.submissions, key), {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[action]
        if submission["status"] not in ("AWAITING REVIEW", target):
            raise No([f"Submission {key} is {submission['status']}."])
        if action == "REJECT" and (len(message) < 100 or not rejection_category):
            raise No({"message": ["At least 100 characters, with a category."]})
        submission["status"] = target
        return submission

    @route("POST", "/submissions/{}/request-return/")
    def request_return(self, key, request_return_reasons):
        found(self.submissions, key)["return_requested"] = datetime.now(UTC).isoformat()
        self.messages.append(request_return_reasons)
        return {"id": key}

    @route("POST", "/submissions/bonus-payments/")
    def register_bonuses(self, study_id, csv_bonuses):
        lines = [line.split(",") for line in csv_bonuses.splitlines()]
        for key, _ in lines:
            if self.submissions.get(key, {}).get("study_id") != study_id:
                raise No(f"{key} did not take part in this study.")
        self.bulk[key := new_id()] = [(who, int(Decimal(pounds) * 100)) for who, pounds in lines]
        amount = sum(pence for _, pence in self.bulk[key])
        return {"id": key, "amount": amount, "fees": with_fees(amount) - amount, "total_amount": with_fees(amount)}

    @route("POST", "/bulk-bonus-payments/{}/pay/")
    def pay_bonuses(self, key):
        """Pays again on every call."""
        self.unpaid += found(self.bulk, key)
        self.transactions.append(key)
        if not self.slow_bonuses:
            self.move_money()
        return "Accepted"

    @route("GET", "/hooks/secrets/")
    def read_secrets(self, workspace_id):
        return {"results": [{"value": self.secret}] if self.secret else []}

    @route("POST", "/hooks/secrets/")
    def replace_secret(self, workspace_id):
        self.secret = secrets.token_urlsafe()
        return {"value": self.secret}

    @route("GET", "/hooks/subscriptions/")
    def read_subscriptions(self, workspace_id, is_enabled="true"):
        return {
            "results": [each for each in self.subscriptions.values() if each["is_enabled"] == (is_enabled == "true")]
        }

    @route("POST", "/hooks/subscriptions/")
    def subscribe(self, **subscription):
        subscription |= {"id": new_id(), "is_enabled": False}
        self.subscriptions[subscription["id"]] = subscription
        return {"results": [subscription]} if self.wraps_subscriptions else subscription

    @route("DELETE", "/hooks/subscriptions/{}/")
    def unsubscribe(self, key):
        found(self.subscriptions, key)
        return self.subscriptions.pop(key)

    @route("POST", "/hooks/subscriptions/{}/")
    def confirm_subscription(self, key, secret):
        found(self.subscriptions, key)["is_enabled"] = secret == "one-time"
        return {"id": key}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        prolific, address = self.server.prolific, urlsplit(self.path)
        path = address.path if address.path.endswith(KEYS) else address.path.removeprefix("/api/v1")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "{}")
        with prolific.lock:
            prolific.calls.append((self.command, path))
            faults = [each for each in prolific.faults if each[0] in (self.command, "*") and re.search(each[1], path)]
            how = faults and prolific.faults.pop(prolific.faults.index(faults[0]))[2]
        if how == "down":
            return
        try:
            if callable(how):
                how()
            if self.headers.get("Authorization") != f"Token {TOKEN}":
                raise No("Authentication credentials were not provided.", 401)
            if isinstance(how, int):
                raise No(f"Refused for {path} with {self.headers['Authorization']}", how)
            status, answer = 200, prolific.answer(self.command, path, dict(parse_qsl(address.query)), body)
        except No as refusal:
            status, answer = refusal.status, refusal.body
        if isinstance(how, tuple):
            status, answer = how[1], "Gateway time-out"
        if how == "late":
            self.rfile.read(1)  # Returns when the client gives up.
        if how in ("lost", "late"):
            return
        with suppress(ConnectionError):
            self.send_response(status)
            if path == "/hooks/subscriptions/":
                self.send_header("X-Hook-Secret", "one-time")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.prolific = Prolific()
        server.prolific.url = f"http://127.0.0.1:{server.server_port}/api/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.prolific
        finally:
            server.shutdown()
