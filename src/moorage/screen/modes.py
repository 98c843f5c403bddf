"""The numbers of the DEC private modes (`CSI ? n h`) that the screen model asks about."""

APPLICATION_CURSOR_KEYS = 1
AUTOWRAP = 7
FOCUS_REPORTING = 1004
BRACKETED_PASTE = 2004
GRAPHEME_CLUSTERING = 2027
COLOR_SCHEME_REPORTING = 2031

# The three modes that switch to the alternate screen.
ALTERNATE_SCREEN = (47, 1047, 1049)
# Modes that the library has and that views cannot follow, so a program may not change them.
FIXED = (
    40,  # Allow 132 columns.
    69,  # Left and right margins.
    1045,  # Extended reverse wrap.
    GRAPHEME_CLUSTERING,
    2033,  # Report whether the window is visible.
    2048,  # Report each resize in the input stream.
)
