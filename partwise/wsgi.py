import gc
import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "partwise.settings")
# At the default of 700, the rows of one export chunk set off collections that walk the whole of Django.
gc.set_threshold(20_000)
application = get_wsgi_application()
