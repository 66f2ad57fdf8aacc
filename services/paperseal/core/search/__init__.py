"""The rules of search: what a text can be found by, what a query asks for, and where the two meet."""
