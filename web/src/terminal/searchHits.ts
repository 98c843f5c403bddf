/** Shows the very line that a search found: in the view if it can show the line, or else as text. */
import { call } from "../link";
import type { FoundLine } from "../protocol/generated";
import { attempt } from "../ui";
import { withFocusedView } from "./focus";
import { readHistory } from "./HistoryReader";

export const LINE_IS_GONE = "That line is no longer in view or in the history.";

export async function showHit(terminal: string, found: FoundLine): Promise<void> {
  const position = await call("search.locate", { terminal, found });
  withFocusedView(terminal, (view) => {
    if (!position) return view.showNotice(LINE_IS_GONE);
    const asText = (): void => void attempt(readHistory(terminal, position.number));
    view.history.revealHit(found, position, asText);
  });
}
