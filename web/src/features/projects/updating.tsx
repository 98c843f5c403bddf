/** Shows how a worktree stands against its base branch, and brings that branch in. */
import { ArrowDownToLine, Bot, GitCompareArrows, TriangleAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, LinkError } from "../../link";
import { attempt, Banner, Button, confirm, messageOf, plural, toast } from "../../ui";
import { IconIndicator } from "../../widgets/indicators";
import { placeName, type Place } from "../../workspace/grouping";
import { currentPlace } from "../../workspace/navigation";
import {
  registerAction,
  registerMenu,
  registerReviewKey,
  registerSlot,
  type ReviewSubject,
} from "../../workspace/registry";
import { askToResolve, worktreeState } from "../../workspace/worktrees";
import { describeBehind, describeCollisions, describeConflicts } from "./policy";
import "./projects.css";

export function showWarnings(warnings: readonly string[]): void {
  for (const warning of new Set(warnings)) toast(warning, { tone: "warn", seconds: 12 });
}

async function update(place: Place, force = false): Promise<void> {
  try {
    const where = { location: place.location, path: place.worktree };
    const { commits, target, warnings } = await call("worktree.update", { ...where, force });
    const did = commits ? `now has ${plural(commits, "more commit")} of` : "is up to date with";
    toast(`${placeName(place)} ${did} ${target}.`, { tone: "ok" });
    showWarnings(warnings);
  } catch (error) {
    if (!(error instanceof LinkError) || error.code !== "confirm") throw error;
    const title = "The agent is still at work";
    if (await confirm({ title, message: messageOf(error), confirmLabel: "Update anyway" })) {
      await update(place, true);
    }
  }
}

function RowMarks({ place }: { place: Place }) {
  const state = worktreeState(place);
  const conflicts = state && describeConflicts(state);
  const collisions = state && describeCollisions(state);
  return (
    <span class="row worktree-marks">
      {conflicts && (
        <span class="conflicts">
          <IconIndicator icon={TriangleAlert} label={conflicts} />
        </span>
      )}
      {collisions && <IconIndicator icon={GitCompareArrows} label={collisions} />}
    </span>
  );
}

/** A button that takes no second click while its work runs. */
function WorkButton({ label, work }: { label: string; work: () => Promise<void> }) {
  const [running, setRunning] = useState(false);
  const run = async () => {
    setRunning(true);
    await attempt(work());
    setRunning(false);
  };
  return (
    <Button disabled={running} onClick={() => void run()}>
      {label}
    </Button>
  );
}

function ReviewBanners({ place, agent, run }: ReviewSubject) {
  const state = worktreeState(place);
  if (!state) return null;
  const [conflicts, collisions] = [describeConflicts(state), describeCollisions(state)];
  const resolve = <WorkButton label="Ask the agent to resolve" work={() => askToResolve(place)} />;
  const bringIn = <WorkButton label={`Update from ${state.base}`} work={() => update(place)} />;
  return (
    <div class="worktree-banners">
      {conflicts ? (
        <Banner tone="danger" actions={agent && resolve}>
          {conflicts}.{!agent && " Start an agent in it to have them resolved."}
        </Banner>
      ) : (
        state.behind > 0 &&
        !(run?.kept && !state.changed_count) && (
          <Banner tone="muted" icon={ArrowDownToLine} actions={bringIn}>
            {describeBehind(state)}.
          </Banner>
        )
      )}
      {collisions && <Banner icon={GitCompareArrows}>{collisions}.</Banner>}
    </div>
  );
}

const hasBase = (place: Place | null) => !!place && !!worktreeState(place)?.base;
const hasConflicts = (place: Place | null) => {
  const state = place && worktreeState(place);
  return !!state && !!describeConflicts(state);
};

export function installUpdating(): void {
  registerSlot("worktree-row", { id: "conflicts", component: RowMarks });
  registerSlot("review-banners", { id: "conflicts", component: ReviewBanners });
  registerReviewKey({
    id: "update",
    key: "u",
    title: "Update from the base branch",
    run: ({ place }) => update(place),
  });
  registerAction({
    id: "worktree.update",
    title: "Update this worktree from its base branch",
    icon: ArrowDownToLine,
    keywords: "main merge pull behind",
    when: () => hasBase(currentPlace.value),
    run: () => update(currentPlace.value!),
  });
  registerAction({
    id: "worktree.resolve",
    title: "Ask the agent to resolve the conflicts",
    icon: Bot,
    keywords: "main merge",
    when: () => hasConflicts(currentPlace.value),
    run: () => askToResolve(currentPlace.value!),
  });
  registerMenu("worktree", (place) => [
    hasBase(place) && {
      label: `Update from ${worktreeState(place)?.base}`,
      icon: ArrowDownToLine,
      run: () => update(place),
    },
    hasConflicts(place) && {
      label: "Ask the agent to resolve",
      icon: Bot,
      run: () => askToResolve(place),
    },
  ]);
}
