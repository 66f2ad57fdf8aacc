"""Everything that parses or writes a document. It runs only in child processes, and knows nothing of Kafka."""
