"""`moorage top`: the fleet in a plain terminal."""
