"""What fills the observed half of a terminal. Each sensor is driven by events and rests without."""
