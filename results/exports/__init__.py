"""Tables of a study's answers, and the formats that they stream in."""
