"""`paperseal watch`: sends what arrives in a folder, and collects the results."""
