/** What a feature may use of the app's frame. */
export { openRightPanel, toggleRightPanel, updateTerminal } from "./authoring";
export { liveWork, statusOf, terminalLabel, type Status, type StatusKind } from "./describe";
export { closeTerminals, newTerminal, sleepTerminals, wakeTerminals } from "./lifecycle";
export {
  activeTerminal,
  closePage,
  currentPlace,
  isPhone,
  openPage,
  openTerminal,
  page,
  phoneTab,
} from "./navigation";
export {
  registerAction,
  registerMenu,
  registerPage,
  registerPaletteSource,
  registerPhoneTab,
  registerPlaces,
  registerRightPanelTab,
  registerSettingsSection,
  registerSlot,
  type Action,
  type PaletteItem,
} from "./registry";
export { StatusIcon } from "./StatusIcon";
export { scheme } from "./theme";
export { homePath, unread, whereIs } from "./workspace";
export { showPalette } from "../palette/Palette";
export { shortcutText } from "../shortcuts/keys";
export type { Place, Project } from "../sidebar/policy";
