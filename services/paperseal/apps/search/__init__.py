"""Keeps the search index in step with the views, and draws the published pages that people open."""
