"""The right to write to a Neo4j graph, and the clearing up after a writer that died.

The right is a lock that an open transaction holds, so the server takes it back when the writer's process ends.
"""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

import neo4j
from neo4j.exceptions import DriverError, IncompleteCommit, Neo4jError

from sceneprobe.cypher import query_text
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import FORMAT_VERSION
from sceneprobe.graphdb.graph import GraphBusy, Step
from sceneprobe.graphdb.neo4j.connection import Connection

PATIENCE_SECONDS = (1, 20)
HEARTBEAT_SECONDS = 20
ROWS_PER_TRANSACTION = 20_000


class Writer:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._token = uuid.uuid4().hex
        connection.values(query_text("neo4j/claim"), {"writer": self._token, "version": FORMAT_VERSION}, write=True)

    def commit(self, steps: list[Step]) -> list[list[Any]]:
        """Run the query texts in one transaction, exactly once. The rows are those of the last."""
        receipt = {"receipt": uuid.uuid4().hex[:16]}
        rows: list[list[list[Any]]] = []

        def work(transaction: neo4j.ManagedTransaction) -> None:
            # The reply to a commit can be lost, and the steps create nodes.
            if rows and transaction.run(query_text("neo4j/receipt"), receipt).value() == [True]:
                return
            rows[:] = [transaction.run(text, parameters).values() for text, parameters in steps]
            # A writer that lost its lock with its connection must not write after its successor has cleared up.
            if transaction.run(query_text("neo4j/advance"), receipt).value() != [self._token]:
                address = self._connection.address
                raise GraphBusy(f"Another command took over the graph at {address}. Run this again.")

        with self._connection.session(write=True) as session:
            try:
                session.execute_write(work)
            except IncompleteCommit:  # the one lost connection that the driver does not retry
                session.execute_write(work)
        return rows[-1]

    def run(self, name: str, /, **parameters: Any) -> list[list[Any]]:
        return self.commit([(query_text(f"neo4j/{name}"), parameters)])

    def delete_drafts(self) -> None:
        """Delete the drafts: a load that was never committed, or the data sets that a commit retired."""
        for first_id, rows_per_image in self._connection.values(query_text("neo4j/drafts")):
            while self.run("delete_images", first=first_id, amount=1 + ROWS_PER_TRANSACTION // rows_per_image)[0][0]:
                pass
        self.run("finish")


@contextmanager
def writing(connection: Connection) -> Iterator[Writer]:
    if not (state := connection.state()).get("indexed"):
        _prepare(connection, first_time=not state)
    with connection.session(write=True) as session:
        _await_lock(session, connection)
        with _holding_lock(session):
            writer = Writer(connection)
            if connection.state().get("pending"):
                if connection.values(query_text("neo4j/drafts")):
                    # It can take as long as the import did.
                    logging.getLogger("sceneprobe").warning("Clearing up after a change that was interrupted.")
                writer.delete_drafts()
            yield writer


@contextmanager
def _holding_lock(session: neo4j.Session) -> Iterator[None]:
    """Hosted servers and proxies close idle connections, so the lock's transaction is sent a query now and then.

    If the lock is lost all the same, the writer's token still guards every commit.
    """
    lock, released = session.begin_transaction(timeout=0, metadata={"app": "sceneprobe"}), Event()
    lock.run(query_text("neo4j/lock")).consume()

    def hold() -> None:
        with suppress(DriverError, Neo4jError):
            while not released.wait(HEARTBEAT_SECONDS):
                lock.run("RETURN 1").consume()
            lock.rollback()

    (holder := Thread(target=hold, daemon=True)).start()
    try:
        yield
    finally:
        released.set()
        holder.join()


def _await_lock(session: neo4j.Session, connection: Connection) -> None:
    """A server that is merely slow also misses the short limit, so it gets a long one unless a writer is seen."""
    for seconds in PATIENCE_SECONDS:
        try:
            with session.begin_transaction(timeout=seconds) as probe:
                probe.run(query_text("neo4j/lock")).consume()
                probe.rollback()
            return
        except Neo4jError as error:
            if not timed_out(error):
                raise
        if connection.values(query_text("neo4j/writers"), write=True):
            break
    raise GraphBusy(f"Another command is writing to the graph at {connection.address}. Wait for it to end.")


def timed_out(error: Neo4jError) -> bool:
    return any(cause in (error.code or "") for cause in ("TimedOut", "LockClientStopped", "LockAcquisitionTimeout"))


def _prepare(connection: Connection, first_time: bool) -> None:
    if first_time and (taken := connection.values(query_text("neo4j/foreign_labels"))):
        raise SceneprobeError(
            f"The database at {connection.address} has :{taken[0][0]} nodes that are not Sceneprobe's. "
            "Use a server, or with NEO4J_DATABASE a database, that has none."
        )
    for statement in query_text("neo4j/indexes").split(";"):
        with connection.session(write=True) as session:
            session.execute_write(lambda transaction, text: transaction.run(text).consume(), statement)
