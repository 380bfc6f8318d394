import pytest

from reporting.measure.channel import Channel
from reporting.measure.runner import Fault


def test_a_last_answer_is_not_lost_to_the_exit_that_follows_it(tmp_path, monkeypatch):
    channel = Channel("It", ["sh", "-c", """read line; echo '{"type": "error"}'; exit 1"""], {}, tmp_path / "log", 10)
    poll, wait = channel.child.poll, channel._wait
    sent = []

    def slow_poll():
        return channel.child.wait() if sent else poll()

    monkeypatch.setattr(channel, "_wait", lambda *arguments: sent.append(True) or wait(*arguments))
    monkeypatch.setattr(channel.child, "poll", slow_poll)
    assert channel.ask(b"request\n", "working") == {"type": "error"}
    channel.kill()


def test_a_child_that_never_reads_cannot_block_a_large_request(tmp_path):
    channel = Channel("It", ["sleep", "60"], {}, tmp_path / "log", 0.2)
    with pytest.raises(Fault, match="timed out"):
        channel.ask(bytes(10**7), "working")
    assert channel.child.poll() is not None
