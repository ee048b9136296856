"""What the user must be told about a result, though it did not stop the work."""

from __future__ import annotations

from collections.abc import Mapping


class Notice(str):
    """A sentence for the user, with a `code` and `values` for programs. Stored files list it under `warnings`.

    Sentences are reworded between releases, so logic reads only the code and the values. A sentence that was
    read back from a stored file has the code `stored`.

    >>> notice = Notice("too few hits (3) to learn a reference", "few_hits", hits=3).about("deck A")
    >>> print(notice)
    deck A: too few hits (3) to learn a reference
    >>> notice.code, notice.values
    ('few_hits', {'hits': 3})
    """

    code: str
    values: Mapping[str, object]

    def __new__(cls, sentence: str, code: str = "stored", /, **values: object) -> Notice:
        notice = super().__new__(cls, sentence)
        notice.code, notice.values = code, values
        return notice

    def about(self, subject: object) -> Notice:
        """Return the same notice, led by the file, deck or gauge that it concerns."""
        return Notice(f"{subject}: {self}", self.code, **self.values)
