/** Line comments: the box that writes one, its card, and sending the unsent ones to the agent. */
import { MessageSquare, SendHorizontal, Trash2 } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, collection, connection } from "../../link";
import type { LineComment } from "../../protocol/generated";
import { attempt, Badge, Button, Dialog, Empty, IconButton, plural, toast } from "../../ui";
import { isPhone } from "../../workspace/device";
import { waitUntil } from "../../workspace/signals";

const AUTOSAVE_MS = 300;

/** A comment, with its key in the hub's collection: a terminal, or else a worktree. */
export interface HeldComment {
  holder: string;
  comment: LineComment;
}

/** Empty text deletes the comment. While the hub is away, this waits for it. */
async function saveComment({ holder, comment }: HeldComment, text: string): Promise<true> {
  if (connection.peek() !== "online") await waitUntil(() => connection.value === "online");
  await call("comments.set", { terminal: holder, comment: { ...comment, text } });
  return true;
}

/** Sends each list of comments. One that fails does not hold up the others. */
export async function sendComments(holders: Iterable<string>): Promise<boolean> {
  const sending = [...new Set(holders)].map((terminal) =>
    attempt(call("comments.send", { terminal })),
  );
  const count = (await Promise.all(sending)).reduce<number>((sum, one) => sum + (one ?? 0), 0);
  if (count) toast(`Sent ${plural(count, "comment")}`, { tone: "ok" });
  return count > 0;
}

/** Saves as the user types, so that no way of leaving the box loses the text. */
export function CommentBox({ held, close }: { held: HeldComment; close: () => void }) {
  const { comment } = held;
  const box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(comment.text);
  const unsaved = useRef<string | null>(null);
  const save = async () => {
    const saving = unsaved.current;
    unsaved.current = null;
    if (saving === null || (await attempt(saveComment(held, saving)))) return true;
    unsaved.current ??= saving;
    return false;
  };
  const change = (next: string) => setText((unsaved.current = next));
  const finish = () => void save().then((saved) => saved && close());

  useLayoutEffect(() => {
    box.current!.focus();
    box.current!.setSelectionRange(text.length, text.length);
    const flush = () => void save();
    addEventListener("pagehide", flush);
    return () => (removeEventListener("pagehide", flush), flush());
  }, []);
  useEffect(() => {
    const timer = setTimeout(() => void save(), AUTOSAVE_MS);
    return () => clearTimeout(timer);
  }, [text]);

  const onKeyDown = (event: KeyboardEvent) => {
    const confirms = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (!confirms && event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    finish();
  };
  return (
    <div class="comment-box" onKeyDown={onKeyDown}>
      <p class="truncate mono muted">
        {comment.path}:{comment.line} {comment.quote.trim()}
      </p>
      <textarea
        ref={box}
        class="input"
        aria-label="Comment"
        placeholder="What should the agent change?"
        rows={3}
        value={text}
        onInput={(event) => change(event.currentTarget.value)}
      />
      <div class="row">
        <span class="grow truncate muted">{!isPhone.value && "Ctrl+Enter saves it."}</span>
        <Button variant="ghost" onClick={() => (change(""), finish())}>
          Delete
        </Button>
        <Button variant="primary" onClick={finish}>
          Save
        </Button>
      </div>
    </div>
  );
}

/** `line` is null for an outdated comment. With `quoted`, the card says what it is about. */
export function CommentCard(props: {
  held: HeldComment;
  line: number | null;
  quoted: boolean;
  edit?: () => void;
}) {
  const { held, line, edit } = props;
  const { path, quote, text } = held.comment;
  const remove = async () => {
    await saveComment(held, "");
    toast("Deleted the comment", { action: { label: "Undo", run: () => saveComment(held, text) } });
  };
  return (
    <div class="diff-comment">
      <MessageSquare size={13} />
      <div class="grow">
        {props.quoted && (
          <p class="row muted">
            {line === null && <Badge tone="warn">Outdated</Badge>}
            <span class="truncate mono" title={quote}>
              {line === null ? path : `${path}:${line}`} {quote.trim()}
            </span>
          </p>
        )}
        <button type="button" class="comment-text" tabIndex={-1} disabled={!edit} onClick={edit}>
          {text}
        </button>
      </div>
      <IconButton icon={Trash2} label="Delete comment" onClick={() => void attempt(remove)} />
    </div>
  );
}

export function SendBar({ count, busy, send }: { count: number; busy: boolean; send: () => void }) {
  return (
    <div class="unsent row">
      <span class="grow" />
      <Button variant="primary" icon={SendHorizontal} title="Shift+S" busy={busy} onClick={send}>
        Send {plural(count, "comment")}
      </Button>
    </div>
  );
}

/** Every unsent comment, including those whose worktree and terminal are gone. */
export function AllCommentsDialog({ close }: { close: () => void }) {
  const all = [...collection("comments").value].flatMap(([holder, comments]) =>
    comments.map((comment) => ({ holder, comment })),
  );
  return (
    <Dialog title="Unsent comments" width={620} onClose={close}>
      {all.map((held) => (
        <CommentCard held={held} line={held.comment.line} quoted />
      ))}
      {!all.length && <Empty icon={MessageSquare} title="No comment is waiting to be sent" />}
    </Dialog>
  );
}
