/** A landing as it goes on, and what can be done about each worktree that is set aside. */
import { Circle, CircleCheck, CircleMinus, CircleX, LoaderCircle } from "lucide-preact";
import { call, collection } from "../../link";
import type { Landing, LandingItem } from "../../protocol/generated";
import { attempt, Button, Dialog, type Icon, type Tone } from "../../ui";
import { checkOf } from "../../workspace/checks";
import { openPage } from "../../workspace/navigation";
import { askToResolve } from "../../workspace/worktrees";
import { canSendFailure, sendFailure, showCheck } from "../checks";
import { WIDTH } from "./ChooseDialog";
import { describeItem, describeLanding } from "./policy";

const LOOKS: Record<LandingItem["state"], [Icon, Tone]> = {
  waiting: [Circle, "muted"],
  checking: [LoaderCircle, "accent"],
  merging: [LoaderCircle, "accent"],
  landed: [CircleCheck, "ok"],
  unchanged: [CircleMinus, "muted"],
  set_aside: [CircleX, "danger"],
};

export function ProgressDialog({ started, close }: { started: Landing; close: () => void }) {
  const landing = collection("landings").value.get(started.id) ?? started;
  const stop = () => void attempt(call("landing.stop", { id: landing.id }));
  const footer = (
    <>
      {!landing.ended_at && (
        <Button guarded onClick={stop}>
          Stop
        </Button>
      )}
      <Button autofocus onClick={close}>
        {landing.ended_at ? "Close" : "Go on in the background"}
      </Button>
    </>
  );
  return (
    <Dialog title={describeLanding(landing)} width={WIDTH} onClose={close} footer={footer}>
      <ol class="landing-list" aria-label="Worktrees" aria-live="polite">
        {landing.items.map((item) => (
          <ItemRow key={item.worktree} landing={landing} item={item} close={close} />
        ))}
      </ol>
    </Dialog>
  );
}

function ItemRow(props: { landing: Landing; item: LandingItem; close: () => void }) {
  const { item, close } = props;
  const { location, repo } = props.landing;
  const place = { location, worktree: item.worktree };
  const [Icon, tone] = LOOKS[item.state];
  const review = () => (close(), openPage("review", place));
  const resolve = () => askToResolve({ ...place, repo, branch: item.branch });
  const hasOutput = item.state !== "landed" && !!item.check && checkOf(place)?.id === item.check;
  return (
    <li data-branch={item.branch} data-state={item.cause ?? item.state}>
      <div class={`row landing-row tone-${tone}`}>
        <Icon size={15} class={Icon === LoaderCircle ? "spin" : undefined} />
        <b class="grow truncate">{item.branch}</b>
      </div>
      <p class="landing-detail muted">{[describeItem(item), ...item.warnings].join("; ")}</p>
      <div class="row landing-actions">
        {hasOutput && <Button onClick={() => void showCheck(place)}>Output</Button>}
        {hasOutput && canSendFailure(place) && (
          <Button guarded onClick={() => void attempt(sendFailure(place))}>
            Send to the agent
          </Button>
        )}
        {item.cause === "conflict" && (
          <Button guarded onClick={() => void attempt(resolve)}>
            Ask the agent to resolve
          </Button>
        )}
        {item.state === "set_aside" && <Button onClick={review}>Review</Button>}
      </div>
    </li>
  );
}
