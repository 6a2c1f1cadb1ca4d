"""The base of every group of settings."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Settings do not change once read, and a misspelt key is an error."""
