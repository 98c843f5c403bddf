/** The screens shown instead of terminals: sign-in, the welcome screen, and a feature's page. */
import { Plus, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { connection, reconnectNow, signInError } from "../link";
import { ActionKeys, SecondLeaderHint } from "../shortcuts/KeyCaps";
import { Banner, Button, Empty, ErrorBoundary, IconButton, Loading, messageOf } from "../ui";
import { Slot } from "../widgets/Slot";
import { isPhone } from "../workspace/device";
import { closePage } from "../workspace/navigation";
import { actions, pages, runAction } from "../workspace/registry";

const FIRST_SHORTCUTS = ["palette.open", "settings.shortcuts"];

function Card({ children }: { children: ComponentChildren }) {
  return (
    <div class="card-screen" tabIndex={-1}>
      <div class="card stack">
        <img src="/icon.svg" alt="" width={48} height={48} />
        {children}
      </div>
    </div>
  );
}

/** The link that `moorage` prints is for 127.0.0.1, which another device cannot open. */
const needsPairing = () => location.hostname !== "127.0.0.1";

/** Shown until the browser is signed in and the first data has arrived. */
export function ConnectScreen() {
  if (connection.value === "signed-out") {
    return (
      <Card>
        <h1>Sign in to Moorage</h1>
        {signInError.value && <Banner tone="danger">{messageOf(signInError.value)}</Banner>}
        <p class="muted">
          {needsPairing()
            ? "Pair this device again. Run this on the machine that has your terminals, and scan its code:"
            : "Run this on the machine that has your terminals, and open its link:"}
        </p>
        <code class="card-command">{needsPairing() ? "moorage pair" : "moorage"}</code>
        <p class="muted">Each link works once. This browser then stays signed in.</p>
      </Card>
    );
  }
  if (connection.value === "offline") {
    return (
      <Card>
        <h1>Moorage cannot be reached</h1>
        <p class="muted">This page keeps trying. If you stopped Moorage, start it with:</p>
        <code class="card-command">moorage</code>
        <Button onClick={reconnectNow}>Retry now</Button>
      </Card>
    );
  }
  return (
    <>
      <h1 class="visually-hidden">Moorage</h1>
      <Loading label="Connecting…" />
    </>
  );
}

export function Welcome() {
  const first = FIRST_SHORTCUTS.flatMap((id) => actions.get(id) ?? []);
  return (
    <Card>
      <h2>Welcome to Moorage</h2>
      <p class="muted">Agents and terminals keep running when you close this page.</p>
      <Slot name="welcome" />
      <Button icon={Plus} onClick={() => runAction("terminal.new")}>
        New terminal
      </Button>
      {!isPhone.value && (
        <dl class="card-keys">
          {first.map(({ id, title }) => (
            <div key={id} class="row">
              <dt class="grow muted">{title}</dt>
              <dd>
                <ActionKeys action={id} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      {!isPhone.value && <SecondLeaderHint />}
    </Card>
  );
}

export function PageView({ id, params }: { id: string; params: Record<string, string> }) {
  const ref = useRef<HTMLElement>(null);
  const page = pages.get(id);
  useLayoutEffect(() => {
    if (!ref.current!.contains(document.activeElement)) ref.current!.focus();
  }, [id]);
  const onKeyDown = (event: KeyboardEvent) => {
    const typing = (event.target as Element).closest("input, textarea, select, dialog");
    if (event.key === "Escape" && !event.defaultPrevented && !typing) closePage();
  };
  return (
    <section
      ref={ref}
      class="page fill"
      aria-label={page?.title ?? "Unknown page"}
      tabIndex={-1}
      data-page={id}
      data-area="page"
      onKeyDown={onKeyDown}
    >
      <div class="bar page-bar">
        {page?.icon && <page.icon size={15} />}
        <h2 class="grow truncate">{page?.title ?? "Unknown page"}</h2>
        <IconButton icon={X} label="Close page" hint="Esc" onClick={closePage} />
      </div>
      <div class="fill">
        <ErrorBoundary key={id}>
          {page ? (
            <page.component params={params} />
          ) : (
            <Empty title="There is no such page">The link may be from another version.</Empty>
          )}
        </ErrorBoundary>
      </div>
    </section>
  );
}
