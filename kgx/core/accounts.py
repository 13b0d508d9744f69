"""What became of each file, sheet and column that a dataset was given."""

from dataclasses import dataclass, field

ROLES = {
    "interactions": "Interactions",
    "train": "Training interactions",
    "valid": "Validation interactions",
    "test": "Test interactions",
    "graph": "Facts",
    "items": "Items",
    "hierarchy": "Class hierarchy",
    "link": "Links from items to entities",
    "users": "Users",
    # These belong to published layouts.
    "features": "Facts of one kind",
    "entities": "Names of entities",
    "relations": "Names of relations",
    "tagging": "Tags on items",
    "tags": "Names of tags",
}


@dataclass
class Account:
    """One file or sheet: what it was read as, or why it was not read."""

    name: str
    role: str = ""  # one of ROLES; empty if it was not read
    remark: str = ""  # why it was not read, or what else there is to know
    used: dict[str, str] = field(default_factory=dict)  # what each column was read as, by header
    unread: dict[str, str] = field(default_factory=dict)  # why each other column was not read

    def use(self, header: str, purpose: str) -> None:
        self.unread.pop(header, None)
        self.used[header] = purpose

    def skip(self, header: str, reason: str) -> None:
        self.used.pop(header, None)
        self.unread[header] = reason

    def skip_table(self, reason: str) -> None:
        """The table turned out to be of no use."""
        self.role, self.remark, self.used, self.unread = "", reason, {}, {}

    @property
    def title(self) -> str:
        return ROLES.get(self.role, "Not read")

    @property
    def uses(self) -> list[tuple[str, str]]:
        """Each purpose, with the columns that serve it."""
        return _grouped(self.used)

    @property
    def reasons(self) -> list[tuple[str, str]]:
        """Each reason, with the columns that were not read for it."""
        return _grouped(self.unread)


def _grouped(by_header: dict[str, str]) -> list[tuple[str, str]]:
    return [
        (value, ", ".join(header for header in by_header if by_header[header] == value))
        for value in dict.fromkeys(by_header.values())
    ]
