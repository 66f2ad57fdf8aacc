"""The parts of a searchable PDF, written to disk one page at a time."""
