"""What a reviewer marks for redaction, what that covers, and the order from which the copy is made."""
