"""Rewrites an output as PDF/A-2b. Clause numbers are those of ISO 19005-2."""
