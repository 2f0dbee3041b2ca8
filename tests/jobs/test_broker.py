from queue import Empty

import pytest
from kombu import Connection

from annotator.config import environment


def test_a_message_that_a_full_disk_left_empty_is_passed_over(tmp_path):
    (tmp_path / "broker").mkdir()
    url, options = environment.broker_settings(tmp_path)
    with Connection(url, transport_options=options) as connection, connection.SimpleQueue("jobs") as queue:
        (tmp_path / "broker" / "0_cut-short.jobs.msg").touch()
        queue.put("wake")
        with pytest.raises(Empty):
            queue.get_nowait()
        assert queue.get_nowait().payload == "wake"
