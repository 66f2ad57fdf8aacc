"""Makes pages of inputs that have none of their own: text, CSV, JSON, HTML, e-mail and Word files."""
