"""Calls to browse a terminal's files, upload files to its host, and find its web servers."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.remote import Port
from moorage.protocol.settings import Section

MEGABYTE = 1_000_000


class FileSettings(Section, frozen=True):
    """The file viewer, and files that are dropped on a terminal or pasted into it."""

    name: ClassVar[str] = "files"
    sent_to_remote_hosts: ClassVar[bool] = True
    text_megabytes: Annotated[
        float, Meta(gt=0, le=50, description="The largest text file that the viewer shows.")
    ] = 2
    image_megabytes: Annotated[
        float, Meta(gt=0, le=200, description="The largest image that the viewer shows.")
    ] = 20
    folder_entries: Annotated[
        int, Meta(ge=1, le=20_000, description="The most entries listed for one folder.")
    ] = 10_000
    upload_megabytes: Annotated[
        float, Meta(gt=0, le=2000, description="The largest file that can be dropped or pasted.")
    ] = 200
    upload_days: Annotated[
        float, Meta(gt=0, description="How long a dropped or pasted file is kept.")
    ] = 7
    uploads_total_megabytes: Annotated[
        float,
        Meta(gt=0, description="Past this total on one machine, the oldest uploads are deleted."),
    ] = 2000


class FolderEntry(Struct, frozen=True, kw_only=True):
    """One entry of a folder.

    A `blocked` one cannot be opened: it is a broken link, a link that leads outside the root, or a
    special file such as a socket.
    """

    name: str
    kind: Literal["folder", "file", "blocked"]
    size: int = 0
    link: bool = False


class OpenedPath(Struct, frozen=True, kw_only=True):
    root: str  # The terminal's worktree, or else its folder. Nothing outside can be opened.
    path: str  # Absolute, with links followed.
    kind: Literal["folder", "text", "image", "binary", "huge"]
    size: int = 0
    media_type: str | None = None  # Set for an image.
    entries: list[FolderEntry] = []
    cut: bool = False  # The folder has more entries than these.


class OpenPath(Call[OpenedPath], tag="files.open"):
    """List a folder, or send a file as DATA: an image as it is, and text as UTF-8.

    `path` is absolute, or starts with `~`, or is relative. A relative one is tried in the
    terminal's folder, and then in its root.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    path: str = "."


class WatchPath(Stream[int], tag="files.watch"):
    """Stream a count of the changes to a file or a folder. The first item, 0, means ready."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    path: str


class Uploaded(Struct, frozen=True, kw_only=True):
    path: str
    quoted: str  # The path, quoted so that any shell reads it as one word.


class Upload(Call[Uploaded], tag="files.upload"):
    """Save DATA on the terminal's host, in a private folder outside the project."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    name: str


class Listener(Struct, frozen=True, kw_only=True):
    """A TCP port on which a program listens."""

    port: int
    program: str


class ListListeners(Call[list[Listener]], tag="preview.listeners"):
    """The ports on which the terminal's programs, and others in its worktree, are listening."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str


class PortAnswers(Call[bool], tag="preview.answers"):
    """Whether a port on the loopback of the terminal's host takes a connection."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    port: Port
