/** What the agent said of its work, above the diff: its last reply, or that of the shown turn. */
import { ChevronDown, ChevronRight, MessagesSquare } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { call, collection, reachable, terminal as terminalSignal } from "../../link";
import type { Turn } from "../../protocol/generated";
import { windowFocused } from "../../terminal";
import { attempt, IconButton, useAsync } from "../../ui";
import { isPhone } from "../../workspace/device";
import { persistedSignal } from "../../workspace/signals";
import { FROM_SCREEN, openConversation, ReplyText } from "../conversation";

const isOpen = persistedSignal("review-reply", !isPhone.peek());

export const toggleReply = () => (isOpen.value = !isOpen.value);

export function AgentReply({ terminal, turn }: { terminal: string; turn?: Turn }) {
  const { conversation, agent, location = "" } = terminalSignal(terminal).value ?? {};
  const { value: last } = useAsync(
    () => call("conversation.reply", { terminal }),
    [terminal, conversation?.reply, agent?.since, reachable(location)],
  );
  useMarkFinishRead(terminal);
  const { text, source = null } = turn
    ? { text: turn.reply, source: turn.reply_source }
    : (last ?? {});
  if (!text) return null;
  const Chevron = isOpen.value ? ChevronDown : ChevronRight;
  const title = turn ? `Reply of turn ${turn.number}` : "Last reply";
  return (
    <div class="review-reply">
      <div class="row">
        <button
          type="button"
          class="link-button grow row"
          title="A"
          aria-expanded={isOpen.value}
          onClick={toggleReply}
        >
          <Chevron size={14} />
          <span class="caption">{title}</span>
          {!isOpen.value && (
            <span class="grow truncate muted">
              {source === "screen" ? FROM_SCREEN : text.slice(0, 200)}
            </span>
          )}
        </button>
        <IconButton
          icon={MessagesSquare}
          label="Open the conversation"
          onClick={() => openConversation(terminal)}
        />
      </div>
      {isOpen.value && (
        <div
          class="review-reply-text"
          role="group"
          aria-label={title}
          tabIndex={0}
          onKeyDown={scrollByKeys}
        >
          <ReplyText text={text} source={source} />
        </div>
      )}
    </div>
  );
}

/** Who reviews an agent's work knows that it has finished. Its other notices stay unread. */
function useMarkFinishRead(terminal: string): void {
  const own = [...collection("notices").value.values()].filter(
    (each) => each.terminal === terminal,
  );
  const seen = windowFocused.value && own.every(({ kind }) => kind === "done") && own[0]?.id;
  useEffect(() => {
    if (seen) void attempt(call("notices.read", { terminal }));
  }, [seen, terminal]);
}

/** These keys would otherwise move the diff's cursor. */
function scrollByKeys(event: KeyboardEvent): void {
  if (/^(ArrowUp|ArrowDown|Page|Home|End)/.test(event.key)) event.stopPropagation();
}
