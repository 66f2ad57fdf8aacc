"""Registered forms: what a blank holds, which page is a copy of it, and what was added to that copy."""
