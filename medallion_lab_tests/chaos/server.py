"""A PostgreSQL that a test may stop under a running command."""

import os
import signal

from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
from medallion_lab.stack.postgres.cluster import Cluster

SHUTDOWNS = {"fast": signal.SIGINT, "immediate": signal.SIGQUIT}


class Server:
    def __init__(self, home):
        self.home, self.cluster = home, Cluster.under(home)
        self.stops = 0
        self.is_up = False

    def start(self):
        url = postgres.database_url(Settings(self.home, None))
        self.is_up = True
        return url

    def stop(self, mode):
        self.is_up, self.stops = False, self.stops + 1
        os.kill(self.cluster.postmaster().pid, SHUTDOWNS[mode])
        self.cluster.wait_until(lambda: not self.cluster.in_use())
