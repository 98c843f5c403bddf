"""The path from a program's output to libghostty-vt.

`sequence_filter` picks out the few escape sequences that Moorage handles itself, with the help of
`respelling`. `interpreter` acts on those and passes the rest on. `reports` decodes the ones in
which a program reports on itself.
"""
