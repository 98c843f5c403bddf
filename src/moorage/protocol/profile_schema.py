"""The keys of an agent's profile. `profiles.ProfileSettings` is derived from this declaration."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Strings = tuple[str, ...]


def _about(text: str) -> Meta:
    return Meta(description=text)


class Profile(Struct, frozen=True, kw_only=True):
    """All that Moorage knows of one agent. An empty regex matches nothing.

    Each key's annotation ends with its description, which the docs and the settings page show.
    Add new keys at the end: their order is that of the arguments of `ProfileSettings`.
    """

    name: str
    commands: Annotated[Strings, _about("The names of its program. The default is NAME.")] = ()
    app: Annotated[str, _about("The `app` in its status reports.")] = ""

    title_working: Annotated[str, _about("A regex for its title while it works.")] = ""
    title_waiting: Annotated[str, _about("A regex for its title while it asks a question.")] = ""
    title_idle: Annotated[str, _about("A regex for its title while it is idle.")] = ""
    screen_working: Annotated[str, _about("A regex for its screen while it works.")] = ""
    screen_waiting: Annotated[str, _about("A regex for its dialogs.")] = ""
    screen_idle: Annotated[str, _about("A regex for its input box.")] = ""
    screen_error: Annotated[str, _about("A regex for an error that ended a turn.")] = ""
    side_panel: Annotated[
        str,
        _about(
            "A regex for the last line of a panel on the right. The screen rules skip that panel."
        ),
    ] = ""
    answers: Annotated[
        dict[str, Strings],
        _about("For dialogs without numbers: each choice's label, and the keys that pick it."),
    ] = {}
    interrupt_keys: Annotated[
        Strings,
        _about("Keys that are pressed before a sleep or a close in the middle of a turn."),
    ] = ()
    cache_seconds: Annotated[
        float,
        Meta(ge=0, le=86_400),
        _about("How long its prompt cache lasts after a turn."),
    ] = 0

    launch_args: Annotated[
        Strings,
        _about("Arguments added at each start, except flags that you give."),
    ] = ()
    launch_env: Annotated[dict[str, str], _about("Variables added to its environment.")] = {}
    unset_env: Annotated[
        Strings,
        _about("Variables that are removed, since they tell it that it runs inside another agent."),
    ] = ()
    keep_env: Annotated[Strings, _about("Variables that are stored, and set again at a wake.")] = ()
    not_interactive: Annotated[
        Strings,
        _about("Flags and subcommands that start no conversation."),
    ] = ()
    switches: Annotated[Strings, _about("Flags that take no value.")] = ()
    value_flags: Annotated[Strings, _about("Flags that take one value.")] = ()
    list_flags: Annotated[Strings, _about("Flags that take every word up to the next flag.")] = ()
    once_flags: Annotated[Strings, _about("Flags left out at a wake, such as a prompt.")] = ()
    keep_operands: Annotated[
        bool,
        _about("Its positional arguments are not a prompt, so a wake repeats them."),
    ] = False

    prompt_args: Annotated[
        Strings,
        _about("Arguments that start it on `{prompt}`. With these it is a Command too."),
    ] = ()
    new_args: Annotated[Strings, _about("Arguments that name a new conversation `{session}`.")] = ()
    resume_args: Annotated[Strings, _about("Arguments that resume `{session}`.")] = ()
    session_flags: Annotated[Strings, _about("Flags that choose a conversation.")] = ()
    session_reports: Annotated[
        Strings,
        _about("JSON files in which the process `{pid}` gives its conversation's id."),
    ] = ()
    session_open_file: Annotated[
        str,
        _about(
            "A regex for the path of a file that it holds open. Group 1 is the conversation's id."
        ),
    ] = ""
    session_not_own: Annotated[
        str,
        _about("A regex for the first line of such a file if it is a subagent's."),
    ] = ""
    session_file: Annotated[str, _about("A glob for where `{session}` is stored.")] = ""
    shared_server: Annotated[
        str,
        _about("A regex for the command of a server that other terminals use too."),
    ] = ""
    helpers: Annotated[str, _about("A regex for child commands that are not jobs.")] = ""

    help_args: Annotated[
        Strings,
        _about("Arguments that print its flags. Flags that are not printed are then never added."),
    ] = ()
    folder_flags: Annotated[
        Strings,
        _about("Flags that take a folder. A wake repeats one for each folder that follows it."),
    ] = ()
    identity_env: Annotated[
        str,
        _about("A regex for the names of variables that choose its provider, account or model."),
    ] = ""
    identity_files: Annotated[
        dict[str, str],
        _about("Its files, each with a regex for the text that chooses its provider or account."),
    ] = {}
    session_logs: Annotated[
        str,
        _about("A glob for its conversations' files, if only these tell which one it is in."),
    ] = ""
    session_log_id: Annotated[
        str,
        _about(
            "A regex for the start of such a file. Group 1 is the conversation's id. `{pid}` is "
            "the agent's process, `{folder}` its folder and `{folder_sha256}` the digest of that."
        ),
    ] = ""
    without_launch_args: Annotated[
        str,
        _about("What `moorage doctor` says is lost if its version lacks a flag of `launch_args`."),
    ] = ""

    title_topic: Annotated[
        str,
        _about("A regex for its title. Group 1 is the topic, which labels an unnamed terminal."),
    ] = ""
    dialog_start: Annotated[
        str, _about("A regex for the first line of a dialog that has no top border.")
    ] = ""
    dialog_cut: Annotated[
        str, _about("A regex for a dialog of which it may show only a part, without saying so.")
    ] = ""
    text_choice: Annotated[
        str, _about("A regex for the label of a menu's choice that takes typed text.")
    ] = ""

    prompt_delivery: Annotated[
        Literal["argument", "stdin", "type"],
        _about("How its Command gives it a prompt, as in a Command's `deliver`."),
    ] = "argument"
    continue_args: Annotated[
        Strings,
        _about(
            "Arguments that resume its latest conversation. A wake offers them if it has no id."
        ),
    ] = ()
    renames_itself: Annotated[
        bool, _about("Its process does not keep the command line that it was started with.")
    ] = False
    works_without_paste: Annotated[
        bool, _about("It turns bracketed paste off while it works, whatever its screen shows.")
    ] = False
    working_files: Annotated[
        dict[str, str],
        _about("Files of `{session}`, each with a regex for its start while a turn goes on."),
    ] = {}
    escape_choice: Annotated[
        str, _about("A regex for the label of a menu's choice that is picked with Esc.")
    ] = ""
    restores_prompt: Annotated[
        bool,
        _about("An interrupt may put the prompt back in the input box that `screen_idle` spans."),
    ] = False
    untried: Annotated[
        bool, _about("The profile was never checked with the real program, and is marked so.")
    ] = False

    model_args: Annotated[Strings, _about("Arguments that choose the model `{model}`.")] = ()
    models: Annotated[Strings, _about("The models that the New task dialog suggests.")] = ()
    permission_modes: Annotated[
        dict[str, Strings], _about("Each permission mode's name, and the arguments that choose it.")
    ] = {}

    reader: Annotated[
        str,
        _about("The reader of its conversations: a shipped agent's name, or `neutral`."),
    ] = ""
    conversation_file: Annotated[
        str,
        _about(
            "A glob for the file that `reader` reads, if that is not `session_file`. It may hold "
            "`{session}`, `{session8}` for the first 8 characters of that, and `{cwd}`."
        ),
    ] = ""
    usage_report: Annotated[
        str, _about("A JSON file in which it gives the cost and limits of `{session}`.")
    ] = ""

    limit_error: Annotated[
        str, _about("A regex for those of its errors that mean a rate or usage limit.")
    ] = (
        r"(?i)\b429\b|too many requests|resource_exhausted|(?<!disk )quota exceeded"
        r"|(hit|exceeded|exhausted) your [\w -]*(limit|quota)"
        r"|(rate|usage|session|hour|daily|weekly)[ _-]?limit"
    )
    screen_limited: Annotated[
        str, _about("A regex for a dialog about a limit, with the time of the reset.")
    ] = ""
    limit_choice: Annotated[
        str, _about("A regex for the choice of that dialog that continues it after the reset.")
    ] = ""
    screen_retrying: Annotated[
        str, _about("A regex for its screen while it waits to send a failed request again.")
    ] = ""
    screen_continues: Annotated[
        str, _about("A regex for its screen if it will continue by itself at the reset.")
    ] = ""
    status_background: Annotated[
        str,
        _about("A regex for the text of a `working` report that means: done, but a job runs on."),
    ] = ""
    schedule_file: Annotated[
        str, _about("A file that exists while the process `{pid}` has a prompt scheduled.")
    ] = ""
    install: Annotated[str, _about("A command that installs it, for the welcome screen.")] = ""
    answer_delay_seconds: Annotated[
        float,
        Meta(ge=0, le=5),
        _about("How long a new dialog ignores keys. An answer is typed only after that."),
    ] = 0
    screen_empty_box: Annotated[
        str, _about("A regex for its input box while that is empty, if it has no prompt sign.")
    ] = ""
