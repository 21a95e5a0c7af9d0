"""The link between a unit and its host. docs/protocol.md gives the bytes."""
