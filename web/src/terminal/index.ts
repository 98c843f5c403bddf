/** Terminals on screen: the pane, and what the rest of the app may ask of its view. */
export { viewActions, type ViewActions } from "./actions";
export { focusedTerminal, focusTerminal, visibleTerminals } from "./focus";
export { onFiles, onPathClick, type PathClick } from "./hooks";
export { setLook, type Look, type LookPalette } from "./look";
export { windowFocused } from "./presence";
export { TerminalPane, type PaneProps } from "./TerminalPane";
export { TerminalPreview } from "./TerminalPreview";
export { reportViews, type ViewReport } from "./ladder/report";
