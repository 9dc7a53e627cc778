"""The local page on which a person decides the doubtful pairs."""
