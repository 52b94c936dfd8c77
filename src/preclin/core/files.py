"""A file that is not on disk."""


class HeldFile:
    """A file that is held in memory, such as an upload. It stands wherever a path does."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content

    def read_bytes(self) -> bytes:
        return self.content

    def __str__(self) -> str:
        return self.name
