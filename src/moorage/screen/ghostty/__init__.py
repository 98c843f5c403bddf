"""Everything that depends on the pinned release of libghostty-vt, called "the library" here.

- `bindings` declares its C interface. `terminal` and `tables` are the only callers.
- `records`, `state` and `cells` read its binary encoding of a terminal.
- `page_sets` reads the pages that sealed history is made of.
- `page_reuse`, `lead_in` and `replies` rely on how it stores, rewraps and answers.
- The `*_workaround*` modules avoid its faults. Each gives the smallest input that we know to show
  the fault, and tests/screen/test_workarounds.py runs those inputs.

docs/upgrading-dependencies.md says how to move to another release.
"""

# The release of pyghostty that this package is written for.
VERSION = "0.1.3"
