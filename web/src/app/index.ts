/** What a feature may use of the app's frame. */
export { ActionButton, actionEntry } from "./ActionButton";
export { openRightPanel, toggleRightPanel, updateTerminal } from "./authoring";
export { Awaiting } from "./Awaiting";
export { liveWork, statusOf, terminalLabel, type Status, type StatusKind } from "./describe";
export { focusSoon } from "./focus";
export { HostField } from "./HostField";
export { closeTerminals, newTerminal, sleepTerminals, wakeTerminals } from "./lifecycle";
export { Where } from "./marks";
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
export { remembered, until } from "./signals";
export { StatusIcon } from "./StatusIcon";
export { scheme } from "./theme";
export { joinWords, splitWords } from "./words";
export { homePath, hostName, unread, whereIs } from "./workspace";
export { showTogether } from "../layout/arrangements";
export { showPalette } from "../palette/Palette";
export { runAction, shortcutText } from "../shortcuts/keys";
export { placeName, type Place, type Project } from "../sidebar/policy";
