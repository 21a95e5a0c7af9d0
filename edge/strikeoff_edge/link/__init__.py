"""The link on CPython: transports, the outbox's folder and the thread that drives the firmware."""
