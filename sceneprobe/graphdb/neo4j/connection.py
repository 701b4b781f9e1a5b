"""Connects to a Neo4j server, and turns the driver's exceptions into messages that say what the user can do."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError

from sceneprobe.cypher import query_text
from sceneprobe.errors import SceneprobeError
from sceneprobe.terminal import first_line

CONNECT_SECONDS = 4
RETRY_SECONDS = 15  # how long a failed query is retried; a cluster needs several seconds to elect a leader
IDLE_SECONDS = 30  # a pooled connection that was idle for this long is tested before it is used

# The driver logs each broken connection before it raises. Without a handler, Python would print those logs.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Connection:
    def __init__(self, driver: neo4j.Driver, address: str) -> None:
        self.address = address
        self._driver = driver
        self.reader = self.session()  # reused for reads, since a new session costs as much as a small query

    def session(self, write: bool = False) -> neo4j.Session:
        return self._driver.session(
            database=os.environ.get("NEO4J_DATABASE") or None,
            default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
        )

    def values(self, text: str, parameters: dict[str, Any] | None = None, write: bool = False) -> list[list[Any]]:
        """Run a query and return its rows. It is retried if the connection breaks, so it must be safe to run twice."""
        with self.session(write) if write else nullcontext(self.reader) as session:
            execute = session.execute_write if write else session.execute_read
            return execute(lambda transaction: transaction.run(text, parameters).values())

    def state(self) -> dict[str, Any]:
        """The properties of the Sceneprobe node, or an empty dict if nothing was ever written to this database."""
        rows = self.values(query_text("neo4j/state"))
        return rows[0][0] if rows else {}


@contextmanager
def connect(address: str) -> Iterator[Connection]:
    with _driver(address) as driver:
        try:
            driver.verify_connectivity()
        except AuthError:
            raise SceneprobeError(
                f"Neo4j at {address} refused the login. Set NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except (DriverError, Neo4jError, ValueError) as error:
            raise SceneprobeError(
                f"Can't reach Neo4j at {address} ({cause_of(error.__cause__ or error)}). "
                "Start it, or use the embedded graph with --graph embedded."
            ) from None
        try:
            with (connection := Connection(driver, address)).reader:
                yield connection
        except DriverError:
            raise SceneprobeError(
                f"Lost the connection to Neo4j at {address}. The graph is whole; run the command again once it is back."
            ) from None
        except Neo4jError as error:
            raise SceneprobeError(f"Neo4j at {address} reports: {cause_of(error)}") from error


def update_reservations(address: str, change: Callable[[str], str]) -> None:
    """Replace the JSON text of the reservations (see reservations.py) by `change(text)`, in one transaction."""

    def work(transaction: neo4j.ManagedTransaction) -> None:
        stored = "".join(transaction.run(query_text("neo4j/reservations")).value())
        transaction.run(query_text("neo4j/reserve"), reservations=change(stored)).consume()

    with connect(address) as connection, connection.session(write=True) as session:
        session.execute_write(work)


def cause_of(error: BaseException) -> str:
    """The server's message, without the error codes that the driver adds."""
    return first_line((isinstance(error, Neo4jError) and error.message) or error)


def _driver(address: str) -> neo4j.Driver:
    password = os.environ.get("NEO4J_PASSWORD")
    try:
        if "@" not in address and address.startswith(("bolt", "neo4j")) and urlsplit(address).hostname:
            return neo4j.GraphDatabase.driver(
                address,
                auth=(os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=2 * CONNECT_SECONDS,
                max_transaction_retry_time=RETRY_SECONDS,
                liveness_check_timeout=IDLE_SECONDS,
                initial_retry_delay=0.1,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
    except (ConfigurationError, ValueError):
        pass
    # The address is not repeated, since it may hold a password.
    raise SceneprobeError(
        'The graph must be "embedded" or an address such as bolt://localhost:7687, '
        "with the login in NEO4J_USERNAME and NEO4J_PASSWORD."
    )
