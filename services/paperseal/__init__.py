"""Makes scans searchable on Apache Kafka, and signs every step."""
