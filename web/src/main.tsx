/** Starts the page: the link to the hub, the frame, and every feature. */
import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "@fontsource-variable/jetbrains-mono/wght-italic.css";
import { render } from "preact";
import "./ui";
import "./app/actions";
import { App } from "./app/App";
import { followAddress } from "./app/address";
import { applyTheme } from "./app/theme";
import { followTitle } from "./app/title";
import { reloadAfterUpgrade } from "./app/upgrade";
import "./canvas/actions";
import "./layout/actions";
import { start } from "./link";
import "./palette/sources";
import "./settings/actions";
import { listenForShortcuts } from "./shortcuts/keys";

import.meta.glob("./features/*/index.{ts,tsx}", { eager: true });

start();
applyTheme();
followAddress();
followTitle();
listenForShortcuts();
reloadAfterUpgrade();
render(<App />, document.getElementById("app")!);
