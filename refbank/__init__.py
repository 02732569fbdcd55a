"""Reading pictures and references, and the bank that is built from them."""
