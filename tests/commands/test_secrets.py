import pytest

from reporting.results.redaction import redactor
from reporting.system.children import child_environment

SECRET = [
    "OPENAI_APIKEY",
    "HF_TOKEN_2",
    "AWS_SECRET_ACCESS_KEY",
    "NPM_AUTH",
    "HTTP_AUTHORIZATION",
    "DB_PASS",
    "ssh_key",
]
HARMLESS = ["TOKENIZERS_PARALLELISM", "XAUTHORITY", "GIT_AUTHOR_NAME", "KEYBOARD", "OLDPWD", "SOME_PATH"]


@pytest.mark.parametrize("name", SECRET + HARMLESS)
def test_what_a_child_is_denied_is_what_a_report_hides(name, monkeypatch):
    monkeypatch.setenv(name, "a-long-value")
    assert (name not in child_environment({})) is (name in SECRET)
    assert redactor()("with a-long-value") == ("with [redacted]" if name in SECRET else "with a-long-value")
