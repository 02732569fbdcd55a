"""Step 4: entering every pixel in the ledger."""
