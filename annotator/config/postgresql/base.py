"""Django's PostgreSQL backend, with a health check that spares each request a round trip."""

import selectors
from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    health_check_done: bool

    def close_if_health_check_failed(self) -> None:
        """A server that has gone has said so, or closed the socket. An idle one that is well says nothing."""
        if self.connection is not None and not self.health_check_done and not self.connection.closed:
            with selectors.PollSelector() as selector:
                selector.register(self.connection, selectors.EVENT_READ)
                self.health_check_done = not selector.select(0)
        super().close_if_health_check_failed()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        # Otherwise PostgreSQL goes on planning some prepared queries anew for each call.
        with connection, connection.cursor() as cursor:
            cursor.execute("SET plan_cache_mode = force_generic_plan")
        return connection
