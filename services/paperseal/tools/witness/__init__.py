"""A witness, which someone other than the operator runs. It needs no Kafka and sees no document."""
