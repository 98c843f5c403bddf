/** All that the rest of the app may use of this folder: panes, previews, and actions on views. */
export { viewActions, type ViewActions } from "./actions";
export { focusedTerminal, focusTerminal, visibleTerminals } from "./focus";
export { onFiles, onPathClick, type PathClick } from "./hooks";
export { setViewAppearance, type ViewAppearance, type ViewPalette } from "./appearance";
export { readHistory } from "./HistoryReader";
export { showHit } from "./searchHits";
export { windowFocused } from "./presence";
export { TerminalPane, type PaneProps } from "./TerminalPane";
export { TerminalPreview } from "./TerminalPreview";
export { reportViews, type ViewReport } from "./ladder/report";
