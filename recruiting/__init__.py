"""Where annotators come from, and how they are paid."""
