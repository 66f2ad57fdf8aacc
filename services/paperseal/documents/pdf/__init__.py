"""PDF inputs, as MuPDF parses them."""
