"""The daemon, its database, the dashboard and the `strikeoff` command."""
