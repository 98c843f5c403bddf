/** The inbox: the terminals that need the user, longest wait first. */
import { BellOff, BellRing, Check, Inbox as InboxIcon, MessagesSquare } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { loaded, settings, terminal as terminalSignal } from "../../link";
import type { Notice } from "../../protocol/generated";
import {
  arrowsMoveAmong,
  Badge,
  Banner,
  Button,
  Empty,
  IconButton,
  Loading,
  plural,
  RelativeTime,
  takesClicks,
  type Tone,
} from "../../ui";
import { FolderAndIntent } from "../../widgets/indicators";
import { Slot } from "../../widgets/Slot";
import { terminalLabel } from "../../workspace/describe";
import { isPhone } from "../../workspace/device";
import { updateTerminal } from "../../workspace/edits";
import { openTerminal } from "../../workspace/navigation";
import { FoldedReply, openConversation } from "../conversation";
import { askPermission, permission } from "./alerts";
import "./attention.css";
import { CacheCountdown } from "./CacheCountdown";
import { inbox, markRead } from "./notices";
import { besidesReply, headlineOf } from "./policy";
import { NextPrompt, QuestionReply } from "./Reply";

const MAX_ROWS = 100;
const TONES: Record<Notice["kind"], Tone> = {
  question: "warn",
  done: "ok",
  error: "danger",
  exit: "danger",
  check: "danger",
  limit: "warn",
  memory: "warn",
  bell: "muted",
  notification: "accent",
};

export function AllowNotifications() {
  if (permission.value !== "default" || !settings.value.attention.desktop) return null;
  const allow = <Button onClick={() => void askPermission()}>Allow</Button>;
  return (
    <Banner tone="accent" icon={BellRing} actions={allow}>
      Allow notifications, to hear of these while you are in another window.
    </Banner>
  );
}

/** The parameter `from` names a terminal, whose notice is then put first. */
export function Inbox({ params }: { params?: Record<string, string> }) {
  const ref = useRef<HTMLDivElement>(null);
  const wanted = ({ terminal }: Notice) => Number(terminal === params?.from);
  const notices = useMemo(
    () => inbox.value.toSorted((a, b) => wanted(b) - wanted(a)),
    [inbox.value, params?.from],
  );
  // When an answered row disappears, focus the list rather than the next row. Otherwise a key
  // pressed twice would answer a question that was never read.
  useLayoutEffect(() => {
    if (document.activeElement === document.body && !isPhone.value) ref.current?.focus();
  }, [notices]);
  useLayoutEffect(() => {
    if (!isPhone.value) (ref.current?.querySelector("article") ?? ref.current)?.focus();
  }, []);

  if (!loaded("notices").value) return <Loading />;
  return (
    <div ref={ref} class="inbox fill" tabIndex={-1} onKeyDown={arrowsMoveAmong("article")}>
      {isPhone.value ? <Slot name="phone-inbox" /> : <AllowNotifications />}
      {notices.length === 0 ? (
        <Empty icon={InboxIcon} title="Nobody needs you">
          Questions, finished turns, errors and bells gather here.
        </Empty>
      ) : (
        <div class="column stack">
          <div class="row">
            <p class="grow muted">
              {plural(notices.length, "notice")}
              {!isPhone.value &&
                " · ↑↓ move · Enter opens · Space unfolds · a number answers · R marks read"}
            </p>
            <Button guarded variant="ghost" icon={Check} onClick={() => void markRead()}>
              Mark all read
            </Button>
          </div>
          {notices.slice(0, MAX_ROWS).map((notice) => (
            <NoticeRow key={notice.id} notice={notice} />
          ))}
          {notices.length > MAX_ROWS && <p class="muted">and {notices.length - MAX_ROWS} more</p>}
        </div>
      )}
    </div>
  );
}

function NoticeRow({ notice }: { notice: Notice }) {
  const terminal = terminalSignal(notice.terminal).value;
  if (!terminal) return null;
  const { id } = terminal;
  const onKeyDown = (event: KeyboardEvent) => {
    const row = event.currentTarget as HTMLElement;
    if (event.target !== row || event.repeat || event.ctrlKey || event.metaKey) return;
    const choices = [...row.querySelectorAll<HTMLElement>("[data-choice]")];
    const choice = choices.find(({ dataset }) => dataset.choice === event.key);
    if (choice && takesClicks(choice)) choice.click();
    else if (event.key === "Enter") openTerminal(id);
    else if (event.key === " ") row.querySelector<HTMLElement>("[data-unfold]")?.click();
    else if (event.key === "c" && terminal.conversation) openConversation(id);
    else if (event.key === "r") void markRead(id);
    else return;
    event.preventDefault();
  };
  return (
    <article
      class="notice box stack"
      aria-label={`${terminalLabel(terminal)}: ${headlineOf(notice)}`}
      data-notice={notice.kind}
      data-from={id}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div class="notice-head row">
        <Badge tone={TONES[notice.kind]}>{headlineOf(notice)}</Badge>
        <button type="button" class="link-button truncate" onClick={() => openTerminal(id)}>
          {terminalLabel(terminal)}
        </button>
        <FolderAndIntent class="notice-where" terminal={terminal} />
        <CacheCountdown terminal={terminal} />
        <span class="muted">
          <RelativeTime at={notice.at} short />
        </span>
        {terminal.conversation && !isPhone.value && (
          <IconButton
            icon={MessagesSquare}
            label="Open the conversation"
            hint="C"
            onClick={() => openConversation(id)}
          />
        )}
        <IconButton
          guarded
          icon={BellOff}
          label="Mute this terminal"
          onClick={() => void updateTerminal(id, { muted: true })}
        />
        {!notice.read && (
          <IconButton guarded icon={Check} label="Mark read" onClick={() => void markRead(id)} />
        )}
      </div>
      {notice.kind === "question" ? (
        <QuestionReply notice={notice} terminal={terminal} />
      ) : (
        <>
          {besidesReply(notice) && <p class="notice-text brief">{besidesReply(notice)}</p>}
          {notice.reply && <FoldedReply text={notice.reply} source={notice.reply_source} />}
          <Slot name="notice" terminal={terminal} />
          <NextPrompt terminal={terminal} />
        </>
      )}
    </article>
  );
}
