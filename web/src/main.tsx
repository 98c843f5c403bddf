/** Starts the page: installs every feature in order, connects to the hub, and draws the app. */
import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "@fontsource-variable/jetbrains-mono/wght-italic.css";
import { render } from "preact";
// First, so that every other style sheet can override the base styles.
import "./ui";
import { installFrameActions } from "./app/actions";
import { App } from "./app/App";
import { syncTitle } from "./app/title";
import { reloadAfterUpgrade } from "./app/upgrade";
import { syncUrl } from "./app/url";
import { installCanvasActions } from "./canvas/actions";
import { installArchive } from "./features/archive";
import { installAttention } from "./features/attention";
import { installChecks } from "./features/checks";
import { installCommands } from "./features/commands";
import { installConversation } from "./features/conversation";
import { installDevices } from "./features/devices";
import { installDiagnostics } from "./features/diagnostics";
import { installFiles } from "./features/files";
import { installFleet } from "./features/fleet";
import { installHosts } from "./features/hosts";
import { installKeep } from "./features/keep";
import { installLanding } from "./features/landing";
import { installPorts } from "./features/ports";
import { installPreview } from "./features/preview";
import { installProjects } from "./features/projects";
import { installQueue } from "./features/queue";
import { installPullRequests } from "./features/pullRequests";
import { installReview } from "./features/review";
import { installSearch } from "./features/search";
import { installSettings } from "./features/settings";
import { installThemes } from "./features/themes";
import { installUsage } from "./features/usage";
import { installWelcome } from "./features/welcome";
import { installLayoutActions } from "./layout/actions";
import { connect } from "./link";
import { installTerminalActions } from "./operations/terminalActions";
import { installViewActions } from "./operations/viewActions";
import { installPaletteActions } from "./palette/actions";
import { listenForShortcuts } from "./shortcuts/keys";
import { applyTheme } from "./workspace/theme";

/**
 * Everything that adds actions, pages, panels or menu entries. Lists and menus show them in this
 * order, unless an item sets its own `order`. Of two available actions with the same shortcut,
 * the one installed first runs.
 */
const FEATURES = [
  installAttention,
  installCommands,
  installConversation,
  installDevices,
  installDiagnostics,
  installFiles,
  installFleet,
  installArchive,
  installHosts,
  installPreview,
  installPorts,
  installProjects,
  installQueue,
  installReview,
  installKeep,
  installPullRequests,
  installChecks,
  installLanding,
  installSearch,
  installUsage,
  installTerminalActions,
  installFrameActions,
  installViewActions,
  installLayoutActions,
  installCanvasActions,
  installPaletteActions,
  installSettings,
  installThemes,
  installWelcome,
];

for (const install of FEATURES) install();
connect();
applyTheme();
syncUrl();
syncTitle();
listenForShortcuts();
reloadAfterUpgrade();
render(<App />, document.getElementById("app")!);
