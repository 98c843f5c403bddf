/** The diff viewer, for the features that show changes. */
export { ColoredCode } from "./ColoredCode";
export { DiffViewer } from "./DiffViewer";
export type { DiffKey } from "./keys";
export { numberOf, sideOf, type PatchLine } from "./patchLines";
export { LineCounts } from "./rowViews";
export type { DiffAnnotation } from "./useDiffRows";
