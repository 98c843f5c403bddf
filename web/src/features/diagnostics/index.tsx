/** The page that shows each terminal's rung, why it is there, and what it costs. */
import { Activity } from "lucide-preact";
import { openPage, registerAction, registerPage } from "../../app";
import { Diagnostics } from "./Diagnostics";

registerPage({ id: "diagnostics", title: "Diagnostics", icon: Activity, component: Diagnostics });
registerAction({
  id: "diagnostics.open",
  title: "Diagnostics",
  icon: Activity,
  keywords: "ladder memory parked rung cost",
  run: () => openPage("diagnostics"),
});
