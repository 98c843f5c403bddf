/** The root of the page. */
import { connection } from "../link";
import { Phone } from "../phone/Phone";
import { LeaderSheet } from "../shortcuts/KeyCaps";
import { Boundary, Toasts } from "../ui";
import "./app.css";
import { Desktop } from "./Desktop";
import { isPhone } from "./navigation";
import { Gate } from "./screens";
import { Slot } from "./Slot";
import { ready } from "./workspace";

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
