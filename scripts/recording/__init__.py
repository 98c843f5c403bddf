"""The parts of scripts/record_programs.py."""
