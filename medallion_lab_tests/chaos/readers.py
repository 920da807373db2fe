"""Consumers who read the published views all along, with no patience for a lock."""

import threading
from contextlib import closing, contextmanager

import psycopg2
import psycopg2.errors

DAYS = "select day::text, revenue from shop_published.daily"
CUSTOMERS = "select customer_id, revenue from shop_published.by_customer"
OWN_VIEW = "select day::text, revenue from own.daily"
CONSUMER = """
    create schema own; create view own.daily as select day, revenue from shop_published.daily;
    grant select on shop_published.daily to pg_monitor
"""
IN_ONE_STATEMENT = (f"{DAYS} union all {CUSTOMERS}",)
IN_ONE_SNAPSHOT = (OWN_VIEW, CUSTOMERS)
PAUSE = 0.05


def read(connection, queries):
    with connection.cursor() as cursor:
        rows = []
        for query in queries:
            cursor.execute(query)
            rows += cursor.fetchall()
    assert len(rows) == len(dict(rows)), "a reader saw a row twice"
    return dict(rows)


def connect(url):
    connection = psycopg2.connect(url, options="-c lock_timeout=1ms")
    connection.set_session(isolation_level="repeatable read", readonly=True)
    return closing(connection)


class Readers:
    def __init__(self, world, server):
        self.world, self.server = world, server
        self.reads, self.complaints = 0, []
        self._alterations = 0
        """Odd while a table's columns may be changing, which is when a reader may have to wait."""
        self._stop = threading.Event()

    @contextmanager
    def reading(self):
        threads = [threading.Thread(target=self._read, args=(way,)) for way in (IN_ONE_STATEMENT, IN_ONE_SNAPSHOT)]
        for thread in threads:
            thread.start()
        try:
            yield self
        finally:
            self._stop.set()
            for thread in threads:
                thread.join()

    @contextmanager
    def during(self, step):
        """Unless the step alters a view, it has to get by while a transaction that has read both stays open."""
        if step.alters_views:
            self._alterations += 1
            yield
            self._alterations += 1
        else:
            stops = self.server.stops
            with connect(self.world.url) as connection:
                before = read(connection, IN_ONE_SNAPSHOT)
                yield
                assert stops != self.server.stops or read(connection, IN_ONE_SNAPSHOT) == before
        assert not self.complaints, self.complaints[0]

    def _read(self, queries):
        while not self._stop.wait(PAUSE):
            was_up, stops = self.server.is_up, self.server.stops
            try:
                with connect(self.world.url) as connection:
                    while not self._stop.wait(PAUSE):
                        was_up = True
                        self._read_once(connection, queries)
            except Exception as error:
                if isinstance(error, AssertionError) or (was_up and self.server.is_up and stops == self.server.stops):
                    self.complaints.append(repr(error))

    def _read_once(self, connection, queries):
        alterations = self._alterations
        try:
            with connection:
                seen = read(connection, queries)
        except psycopg2.errors.LockNotAvailable:
            assert alterations % 2 or alterations != self._alterations, "a reader had to wait"
        else:
            assert seen in self.world.expected.versions, f"a reader saw no certified version: {seen}"
            self.reads += 1
