"""The Python client."""

from paperseal.client.http import ApiError, Client

__all__ = ["ApiError", "Client"]
