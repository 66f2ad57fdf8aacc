"""Signatures, manifests and proofs. It needs no service, so that it can check their work."""
