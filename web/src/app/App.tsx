/** The root component: the connect screen, or else the desktop or phone frame. */
import { connection } from "../link";
import { LeaderSheet } from "../shortcuts/KeyCaps";
import { ErrorBoundary, Toasts } from "../ui";
import { Slot } from "../widgets/Slot";
import { dataLoaded } from "../workspace/derived";
import { isPhone } from "../workspace/device";
import "./app.css";
import { Desktop } from "./Desktop";
import { Phone } from "./Phone";
import { ConnectScreen } from "./screens";

export function App() {
  const inside = dataLoaded.value && connection.value !== "signed-out";
  return (
    <div class="app" data-connection={connection.value} data-ready={inside ? "true" : undefined}>
      {inside ? (
        <ErrorBoundary>
          {isPhone.value ? <Phone /> : <Desktop />}
          <Slot name="overlay" />
          <LeaderSheet />
        </ErrorBoundary>
      ) : (
        <main class="fill">
          <ConnectScreen />
        </main>
      )}
      <Toasts />
    </div>
  );
}
