"""The search index, in the database's own full-text search, and the requests for pictures of published pages."""
