"""`moorage demo`: a throw-away instance with a sample repository and scripted stand-in agents."""
