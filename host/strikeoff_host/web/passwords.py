"""Hashing and checking passwords, with a brake on guessing."""

import hmac
import secrets
import threading
import time
import unicodedata
from functools import cache

from werkzeug.exceptions import TooManyRequests
from werkzeug.security import check_password_hash, generate_password_hash

from strikeoff_edge.errors import InputError

SHORTEST_PASSWORD = 8
MOST_GUESSES = 5
GUESS_WINDOW_S = 60


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"A password needs at least {SHORTEST_PASSWORD} characters")
    return generate_password_hash(unicodedata.normalize("NFC", password))


@cache
def _nobody() -> str:
    return generate_password_hash("")


class Doorkeeper:
    """Checks one password at a time, and allows each address a few wrong guesses a minute."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._wrong: list[tuple[float, str]] = []
        # A script sends its password with every call, and scrypt would be most of each one's time.
        self._proven: dict[str, bytes] = {}
        self._key = secrets.token_bytes(32)

    def admits(self, address: str, password: str, password_hash: str | None) -> bool:
        """An unknown user has no hash, and takes as long to refuse as a wrong password."""
        with self._lock:
            now_s = time.monotonic()
            self._wrong = [guess for guess in self._wrong if guess[0] > now_s - GUESS_WINDOW_S]
            if sum(guesser == address for _, guesser in self._wrong) >= MOST_GUESSES:
                raise TooManyRequests("Too many wrong passwords. Wait a minute.", retry_after=GUESS_WINDOW_S)
            password = unicodedata.normalize("NFC", password)
            proof = hmac.digest(self._key, password.encode(), "sha256")
            known = hmac.compare_digest(self._proven.get(password_hash or "", b""), proof)
            if not ((known or check_password_hash(password_hash or _nobody(), password)) and password_hash):
                self._wrong.append((now_s, address))
                return False
            self._proven[password_hash] = proof
            return True
