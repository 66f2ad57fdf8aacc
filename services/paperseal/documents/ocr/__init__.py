"""From the pixels of a page to its words."""
