"""Registered forms: their definitions, the rules for their values, and the copies that a job holds."""
