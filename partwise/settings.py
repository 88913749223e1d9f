"""All settings. docs/commands.md lists the environment variables."""

import gc
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from partwise.errors import Refused
from partwise.home import ASSETS, data_folder, secret_key

env = environ.FileAwareEnv()

PARTWISE_HOME = data_folder()
try:
    PARTWISE_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    SECRET_KEY = env.str("PARTWISE_SECRET_KEY", "") or secret_key(PARTWISE_HOME)
except OSError as error:
    problem = f"Cannot use {PARTWISE_HOME}: {error.strerror}. Set PARTWISE_HOME."
    raise ImproperlyConfigured(problem) from error
except Refused as error:
    raise ImproperlyConfigured(error) from error
DEBUG = False

# Imports and exports make many small objects. By default, collecting takes a quarter of their time.
gc.set_threshold(20_000)

# The public address

PARTWISE_URL = (env.str("PARTWISE_URL", "") or "http://127.0.0.1:8000").rstrip("/")
address = urlsplit(PARTWISE_URL)
if address.scheme not in ("http", "https") or not address.hostname or address.path:
    raise ImproperlyConfigured(
        f"PARTWISE_URL is {PARTWISE_URL!r}. Give an address like https://study.example.org."
    )
ALLOWED_HOSTS = [address.hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PARTWISE_URL]
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "annotation.work.views.errors.csrf_failure"
if address.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# The database

if env.str("DATABASE_URL", ""):
    database = env.db_url("DATABASE_URL")
else:
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(PARTWISE_HOME / "partwise.sqlite3"),
    }
if database.get("ENGINE") == "django.db.backends.sqlite3":
    database["OPTIONS"] = {
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
            # Or the log would keep the size of the largest transaction that it ever held.
            "PRAGMA journal_size_limit=5000000;"
        ),
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
elif database.get("ENGINE") != "django.db.backends.postgresql":
    raise ImproperlyConfigured(
        "DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME, or be unset."
    )
DATABASES = {"default": {**database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Jobs

REDIS_URL = env.str("REDIS_URL", "")
if REDIS_URL and urlsplit(REDIS_URL).scheme not in ("redis", "rediss"):
    raise ImproperlyConfigured("REDIS_URL must look like redis://HOST:6379/0, or be unset.")
# The broker's, without Redis.
BROKER_FILE = PARTWISE_HOME / "broker.sqlite3"
JOB_STALE_SECONDS = env.float("PARTWISE_JOB_STALE_SECONDS", 30)
# For a health check: a worker or scheduler touches this file after each pass through its schedule.
HEARTBEAT_FILE = env.str("PARTWISE_HEARTBEAT_FILE", "")
# A stored job has one of these names, which stay when the code moves.
JOBS = {
    "import texts": "corpora.uploads.run_import",
    "import answers": "results.importing.uploads.run_import",
    "freeze": "results.datasets.freezing.run_freezing",
    "assess annotators": "annotation.review.assessing.run_assessment",
    "report": "analysis.reports.run_report",
    "sync with Prolific": "recruiting.prolific.following.syncing.sync_job",
    "prepare a run": "training.runs.prepare",
    "train": "training.jobs.train_folds",
    "predict": "training.jobs.predict",
    "sweep": "partwise.heavy.sweeping.run_sweeping",
}
# Functions that the scheduler calls every few seconds. Each queues the jobs that are due.
SCHEDULE = [
    "partwise.jobs.recovery.recover",
    "partwise.heavy.sweeping.queue_sweeping",
    "recruiting.prolific.following.syncing.queue_due",
    "partwise.forms.once.forget_old",
]
HOURLY = [
    "partwise.housekeeping.forget_jobs",
    "partwise.housekeeping.forget_sessions",
    "corpora.uploads.remove_abandoned",
    "partwise.housekeeping.forget_messages",
]

# Recruiting

# For each value of a protocol's `recruiting`, its annotation.recruiters.Recruiter.
RECRUITERS = {
    "prolific": "recruiting.prolific.recruiter.Prolific",
    "link": "recruiting.link.recruiter.OpenLink",
    "team": "recruiting.team.recruiter.Team",
}
# Which texts `plan --more` takes first: an annotation.planning.opinions.Ranking.
OPINION_RANKING = "results.ranking.most_gain"
ASSESSOR = "results.annotators.assessing.assess"

PROLIFIC_API_TOKEN = env.str("PROLIFIC_API_TOKEN", "").strip()
PROLIFIC_API_URL = env.str("PROLIFIC_API_URL", "").rstrip("/") or "https://api.prolific.com/api/v1"
PROLIFIC_POLL_SECONDS = env.float("PROLIFIC_POLL_SECONDS", 60)
PROLIFIC_FEE = env.float("PROLIFIC_FEE", 0.333)
PROLIFIC_MINIMUM_RATES = {
    "GBP": env.float("PROLIFIC_MINIMUM_GBP", 6),
    "USD": env.float("PROLIFIC_MINIMUM_USD", 8),
}

# The admin's forms

# Reviewing and adjudicating a long text take a field for each part.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
# Buttons that ask first, by view, field and value: the question, its consequence, and the yes.
ASK_FIRST = {
    ("prolific-act", "action", "delete"): (
        "Delete the draft on Prolific?",
        "Changes that you made to it on Prolific's site go with it. The round stays.",
        "Delete the draft",
    ),
    ("prolific-payout", "action", "paid"): (
        "Record this payout as paid?",
        "Its bonuses can then never be sent. If Prolific did not pay them, people would go without.",
        "Record it as paid",
    ),
    ("prolific-payout", "action", "unpaid"): (
        "Record this payout as not paid?",
        "Its bonuses can then be sent again. If Prolific did pay them, people would be paid twice.",
        "Record it as not paid",
    ),
}

# The API

KNOX_TOKEN_MODEL = "api.Token"
# Knox's migrations would make a table for the model that ours replaces.
MIGRATION_MODULES = {"knox": None}
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "api.access.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["api.access.Researcher"],
    "DEFAULT_PARSER_CLASSES": ["api.wire.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "api.wire.AddressDecides",
    "DEFAULT_PAGINATION_CLASS": "api.wire.Pagination",
    "DEFAULT_FILTER_BACKENDS": ["api.wire.Filters"],
    "DEFAULT_SCHEMA_CLASS": "api.openapi.AutoSchema",
    "URL_FORMAT_OVERRIDE": None,
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "api.wire.handle_error",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Partwise API",
    "DESCRIPTION": (
        "Create a token in the admin or with `partwise token`. "
        "Send it as `Authorization: Token ...`."
    ),
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "AUTHENTICATION_WHITELIST": ["api.access.TokenAuthentication"],
    # Choices stay beside their fields. Named ones would clash, since many things have a status.
    "POSTPROCESSING_HOOKS": [],
}

# Django

INSTALLED_APPS = [
    "partwise",
    "partwise.jobs",
    "partwise.forms",
    "partwise.heavy",
    "corpora",
    "annotation",
    "recruiting",
    "recruiting.link",
    "recruiting.prolific",
    "recruiting.team",
    "results",
    "results.datasets",
    "analysis",
    "training",
    "axes",
    "partwise.accounts.apps.PartwiseAdminConfig",
    "api",
    "knox",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "partwise.middleware.content_security_policy",
    "partwise.middleware.sparing_health_checks",
    "partwise.middleware.Sessions",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "partwise.middleware.Authentication",
    "partwise.middleware.Messages",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "partwise.urls"
WSGI_APPLICATION = "partwise.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = PARTWISE_HOME / "uploads"

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AUTHENTICATION_BACKENDS = ["partwise.accounts.backends.ResearcherBackend"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # Hours.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "partwise.accounts.throttling.counted_name"
AXES_LOCKOUT_TEMPLATE = "admin/locked_out.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
LANGUAGE_CODE = "en-gb"
LOCALE_PATHS = [PARTWISE_HOME / "locale", ASSETS / "locale"]
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "partwise.logs.WithoutTokens",
            "fmt": "{asctime} {levelname} {name}: {message}",
            "style": "{",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
