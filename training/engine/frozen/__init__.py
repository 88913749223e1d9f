"""The recipe with a frozen encoder: it reads each text once, and a regression learns from that."""
