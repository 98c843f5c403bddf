/** The root of the page. */
import { connection } from "../link";
import { LeaderSheet } from "../shortcuts/KeyCaps";
import { Boundary, Toasts } from "../ui";
import { Slot } from "../widgets/Slot";
import { ready } from "../workspace/derived";
import { isPhone } from "../workspace/device";
import "./app.css";
import { Desktop } from "./Desktop";
import { Phone } from "./Phone";
import { Gate } from "./screens";

export function App() {
  const inside = ready.value && connection.value !== "signed-out";
  return (
    <div class="app" data-connection={connection.value} data-ready={inside ? "true" : undefined}>
      {inside ? (
        <Boundary>
          {isPhone.value ? <Phone /> : <Desktop />}
          <Slot name="overlay" />
          <LeaderSheet />
        </Boundary>
      ) : (
        <main class="fill">
          <Gate />
        </main>
      )}
      <Toasts />
    </div>
  );
}
