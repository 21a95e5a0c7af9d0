"""The whole system on a simulated range."""
