"""Work for a fresh process, which would take seconds to import a module of tests."""

import os
import time

from partwise.errors import Refused


def linger(send):
    send(os.getpid())
    time.sleep(600)


def refuse(send):
    raise Refused("Too little data.")
