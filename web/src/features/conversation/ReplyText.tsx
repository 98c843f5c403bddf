/** An agent's reply, wherever it is shown. */
import { ChevronDown, ChevronUp } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import type { Reply } from "../../protocol/generated";
import { Button, plural, useSize } from "../../ui";
import { Markdown } from "./Markdown";
import { closingQuestion } from "./policy";

export const FROM_SCREEN = "End of its screen";
/** A taller reply starts folded. The style sheet folds it to somewhat less than this. */
const MAX_UNFOLDED_PIXELS = 380;

interface ReplyProps {
  text: string;
  source: Reply["source"] | null;
}

export function ReplyText({ text, source }: ReplyProps) {
  if (source !== "screen") return <Markdown text={text} />;
  return (
    <div class="screen-reply">
      <p class="caption" title="Its reply could not be read from its files, so this may be a part.">
        {FROM_SCREEN}
      </p>
      <pre>{text}</pre>
    </div>
  );
}

/** For a list of many replies. */
export function FoldedReply(reply: ReplyProps) {
  const whole = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  // The end of a screen is what matters in it, so that is never folded away.
  const long = useSize(whole).height > MAX_UNFOLDED_PIXELS && reply.source !== "screen";
  const question = long && !open && closingQuestion(reply.text);
  const lines = reply.text.split("\n").length;
  return (
    <div>
      <div class="folded-reply" data-folded={long && !open}>
        <div ref={whole}>
          <ReplyText {...reply} />
        </div>
      </div>
      {long && (
        <Button
          variant="ghost"
          icon={open ? ChevronUp : ChevronDown}
          aria-expanded={open}
          data-unfold
          onClick={() => setOpen(!open)}
        >
          {open ? "Show less" : `Show all${lines > 1 ? ` ${plural(lines, "line")}` : ""}`}
        </Button>
      )}
      {question && <Markdown text={question} />}
    </div>
  );
}
