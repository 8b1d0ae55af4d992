"""Rooms' ids and keys. Only a key's hash is stored."""

import base64
import hashlib
import hmac
import json
import re
import secrets

PREFIX = "room_"
_ID = re.compile(r"[A-Za-z0-9_-]{22}")


def new_secret() -> str:
    """128 random bits, as text that fits in a URL. A room's id is one."""
    return secrets.token_urlsafe(16)


def is_room_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def derive(salt: str, secret: str, *purpose: object) -> str:
    """A key that the same secret always gives, so that a retry gets the key that it lost."""
    message = json.dumps([secret, *purpose]).encode()
    code = hmac.digest(salt.encode(), message, "sha256")
    return PREFIX + base64.urlsafe_b64encode(code[:24]).decode()


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
