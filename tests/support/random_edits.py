"""Seeded random changes to a folder's files, for the property tests of undo and Keep."""

import os
import shutil

NAMES = ("a.txt", "b c.md", "é", ":colon", "-dash", "new\nline", "star*", "lib", "x")
FOLDERS = ("", "", "src", "src/deep", "lib", "x")


def seed_files(folder, rng, count=12):
    for _ in range(count):
        _create(folder, rng)


def random_edits(folder, rng, count=5):
    """Edit, add, delete and rename files, and change their modes and kinds."""
    for _ in range(count):
        files = sorted(files_of(folder))
        if not files or rng.random() < 0.2:
            _create(folder, rng)
        else:
            change = rng.choice((_edit, _edit, _edit, _delete, _rename, _flip_mode))
            change(folder, folder / rng.choice(files), rng)


def files_of(folder):
    """Each file outside `.git`, as its kind (`file`, `executable` or `link`) and its content."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (folder / parent / name for name in names if name != ".git"):
            if path.is_symlink():
                entry = "link", bytes(path.readlink())
            else:
                entry = "executable" if path.stat().st_mode & 0o100 else "file", path.read_bytes()
            found[str(path.relative_to(folder))] = entry
    return found


def _line(rng):
    return b"line %d\n" % rng.randrange(10**9)


def _free_path(folder, rng):
    """A random path, cleared of whatever file or folder was in its way."""
    path = folder / rng.choice(FOLDERS) / rng.choice(NAMES)
    for each in (*reversed(path.relative_to(folder).parents[:-1]), path):
        if (folder / each).is_symlink() or (folder / each).is_file():
            (folder / each).unlink()
    shutil.rmtree(path, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _create(folder, rng):
    path, text = _free_path(folder, rng), b"".join(_line(rng) for _ in range(40))
    if rng.random() < 0.1:
        path.symlink_to(f"nowhere-{rng.randrange(100)}")
    else:
        binary, crlf = b"\0" + rng.randbytes(300), text.replace(b"\n", b"\r\n")
        path.write_bytes(rng.choice((text, text, text, text[:-1], crlf, binary, b"")))


def _edit(_, path, rng):
    if path.is_symlink():
        path.unlink()
        path.touch()
    lines = path.read_bytes().splitlines(keepends=True)
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(lines))
        lines[at : at + rng.randint(0, 2)] = [_line(rng) for _ in range(rng.randint(0, 2))]
    path.write_bytes(b"".join(lines))


def _delete(_, path, rng):
    path.unlink()


def _rename(folder, path, rng):
    aside = path.rename(folder / "moving")
    aside.rename(_free_path(folder, rng))


def _flip_mode(_, path, rng):
    if not path.is_symlink():
        path.chmod(path.stat().st_mode ^ 0o111)
