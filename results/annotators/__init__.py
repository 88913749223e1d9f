"""What the answers say about those who gave them. Only `assessing` knows of Django."""
