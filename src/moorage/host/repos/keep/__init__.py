"""The review of a worktree, and Keep, which lands what the review showed.

`review` finds the two trees, `selection` narrows them to what the user chose, `plan` tries the
merge in our own store, `commit` writes the commits, and `branches` moves the branches to them.
"""
