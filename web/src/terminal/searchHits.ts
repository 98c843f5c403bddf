/** Shows the very line that a search found: in the view if it holds the line, or else as text. */
import { call } from "../link";
import type { FoundLine } from "../protocol/generated";
import { attempt } from "../ui";
import { withFocusedView } from "./focus";
import { readHistory } from "./HistoryReader";

export async function showHit(terminal: string, found: FoundLine): Promise<void> {
  const position = await call("search.locate", { terminal, found });
  withFocusedView(terminal, (view) => {
    if (!position) return view.showNotice("That line is no longer in view or in the history.");
    view.history.revealHit(
      found,
      position,
      () => void attempt(readHistory(terminal, position.line)),
    );
  });
}
