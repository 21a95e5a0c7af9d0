"""One photo inspected against another, with no separations."""
