import pytest

from docs.reference.generate import pages


@pytest.mark.parametrize(("file", "text"), pages().items(), ids=["command", "python"])
def test_the_reference_is_current(file, text):
    assert file.read_text("utf-8") == text, "Run: python docs/reference/generate.py"
