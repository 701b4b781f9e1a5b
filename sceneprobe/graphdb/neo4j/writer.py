"""Makes sure that a Neo4j graph has one writer at a time, and cleans up after a writer that died.

The writer's lock is held by a transaction that stays open, so the server releases it when the writer's process ends. A
writer can also lose the lock with a broken connection and go on running. So each writer stores a random token on the
server, and a transaction commits only if the stored token is still its own.

A *draft* is a data set that is being loaded or deleted (see loader.py). While a writer works on drafts, the graph is
marked `pending`, which keeps readers out. A writer that died leaves both behind, and the next one removes them.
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

PATIENCE_SECONDS = (1, 20)  # how long to wait for the lock at the first and at the second attempt
HEARTBEAT_SECONDS = 20
ROWS_PER_TRANSACTION = 20_000


class Writer:
    """Runs write transactions for the holder of the lock. Get one from `writing`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._token = uuid.uuid4().hex
        # Store the token, so that no earlier writer can commit any more.
        connection.values(query_text("neo4j/claim"), {"writer": self._token, "version": FORMAT_VERSION}, write=True)

    def commit(self, steps: list[Step]) -> list[list[Any]]:
        """Run the query texts in one transaction, exactly once, and return the rows of the last query."""
        receipt = {"receipt": uuid.uuid4().hex[:16]}
        rows: list[list[list[Any]]] = []

        def work(transaction: neo4j.ManagedTransaction) -> None:
            # The server's reply to a commit can be lost, and running the steps again would create nodes twice. So each
            # transaction stores a random receipt, and a retry first checks whether that is there. `rows` is empty
            # until the steps have run once.
            if rows and transaction.run(query_text("neo4j/receipt"), receipt).value() == [True]:
                return
            rows[:] = [transaction.run(text, parameters).values() for text, parameters in steps]
            # `advance` stores the receipt, and returns the current writer's token. If another writer has taken over, it
            # has deleted our drafts, and this transaction must not commit.
            if transaction.run(query_text("neo4j/advance"), receipt).value() != [self._token]:
                address = self._connection.address
                raise GraphBusy(f"Another command took over the graph at {address}. Run this again.")

        with self._connection.session(write=True) as session:
            try:
                session.execute_write(work)
            except IncompleteCommit:  # The driver retries every lost connection, except one during the commit.
                session.execute_write(work)
        return rows[-1]

    def run(self, name: str, /, **parameters: Any) -> list[list[Any]]:
        """Run the query `cypher/neo4j/<name>.cypher` as a transaction of its own."""
        return self.commit([(query_text(f"neo4j/{name}"), parameters)])

    def delete_drafts(self) -> None:
        """Delete every draft with its images, and then remove the mark `pending`, so that readers may read again."""
        for first_id, rows_per_image in self._connection.values(query_text("neo4j/drafts")):
            while self.run("delete_images", first=first_id, amount=1 + ROWS_PER_TRANSACTION // rows_per_image)[0][0]:
                pass
        self.run("finish")


@contextmanager
def writing(connection: Connection) -> Iterator[Writer]:
    """Take the writer's lock, or raise `GraphBusy`. Creates the indexes and cleans up an interrupted load if needed."""
    if not (state := connection.state()).get("indexed"):
        _prepare(connection, first_time=not state)
    with connection.session(write=True) as session:
        _await_lock(session, connection)
        with _holding_lock(session):
            writer = Writer(connection)
            if connection.state().get("pending"):
                if connection.values(query_text("neo4j/drafts")):
                    # The user is told, since cleaning up can take as long as the import did.
                    logging.getLogger("sceneprobe").warning("Clearing up after a change that was interrupted.")
                writer.delete_drafts()
            yield writer


@contextmanager
def _holding_lock(session: neo4j.Session) -> Iterator[None]:
    """Keep the lock's transaction open for the duration of the block.

    Hosted servers and proxies close idle connections, so a thread sends it a trivial query now and then.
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
    """Wait until the lock is free, or raise `GraphBusy`.

    Each attempt takes the lock in a transaction with a time limit, and releases it at once. The transaction that then
    holds the lock can have no such limit, since it lasts as long as the writing does.

    The first attempt is short. It can also time out because the server is slow, so a long one follows unless the server
    lists another writer's open transaction.
    """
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
    """Create the indexes. The first time, refuse a database in which another program uses our node labels."""
    if first_time and (taken := connection.values(query_text("neo4j/foreign_labels"))):
        raise SceneprobeError(
            f"The database at {connection.address} has :{taken[0][0]} nodes that are not Sceneprobe's. "
            "Use a server, or with NEO4J_DATABASE a database, that has none."
        )
    for statement in query_text("neo4j/indexes").split(";"):
        with connection.session(write=True) as session:
            session.execute_write(lambda transaction, text: transaction.run(text).consume(), statement)
