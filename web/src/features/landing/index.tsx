/** Landing several worktrees, one after another. */
import { ListOrdered } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { collection } from "../../link";
import type { Landing } from "../../protocol/generated";
import { Button, showDialog, toast } from "../../ui";
import type { Place, ProjectRef } from "../../workspace/grouping";
import { currentPlace } from "../../workspace/navigation";
import { registerAction, registerMenu, registerSlot } from "../../workspace/registry";
import { ChooseDialog } from "./ChooseDialog";
import "./landing.css";
import { describeLanding } from "./policy";
import { ProgressDialog } from "./ProgressDialog";

/** The landings whose dialog is open, which need no toast when they end. */
const onScreen = new Set<string>();

const underWay = () => [...collection("landings").value.values()].filter((each) => !each.ended_at);

async function showLanding(landing: Landing): Promise<void> {
  onScreen.add(landing.id);
  await showDialog((close) => <ProgressDialog started={landing} close={() => close()} />);
  onScreen.delete(landing.id);
}

/** `chosen` lists the worktrees to tick at first. The default is those that were reviewed. */
export async function askToLand(project: ProjectRef, chosen?: readonly string[]): Promise<void> {
  const landing =
    underWay().find(
      ({ location, repo }) => location === project.location && repo === project.repo,
    ) ??
    (await showDialog<Landing>((close) => (
      <ChooseDialog project={project} first={chosen} close={close} />
    )));
  if (landing) await showLanding(landing);
}

function LandButton({ places: [place] }: { places: readonly Place[] }) {
  const withWork = [...collection("worktree_states").value.values()].filter(
    ({ location, repo, base, changed_count }) =>
      location === place?.location && repo === place.repo && base && changed_count,
  );
  return place && withWork.length > 1 ? (
    <Button variant="ghost" icon={ListOrdered} onClick={() => void askToLand(place)}>
      Land several…
    </Button>
  ) : null;
}

function LandingsUnderWay() {
  return underWay().map((landing) => (
    <Button
      key={landing.id}
      variant="ghost"
      icon={ListOrdered}
      onClick={() => void showLanding(landing)}
    >
      {describeLanding(landing)}
    </Button>
  ));
}

/** Tells of each landing that ends in the background. */
function EndingToasts() {
  const landings = collection("landings").value;
  const watched = useRef<string[]>([]);
  useEffect(() => {
    for (const landing of watched.current.flatMap((id) => landings.get(id) ?? [])) {
      if (!landing.ended_at || onScreen.has(landing.id)) continue;
      const whole = landing.items.every(({ state }) => state !== "set_aside");
      const action = { label: "Show", run: () => showLanding(landing) };
      toast(`${describeLanding(landing)}.`, { tone: whole ? "ok" : "warn", action, seconds: 30 });
    }
    watched.current = underWay().map(({ id }) => id);
  }, [landings]);
  return null;
}

function lastLanding(): Landing | undefined {
  return [...collection("landings").value.values()].sort((a, b) => b.started_at - a.started_at)[0];
}

export function installLanding(): void {
  registerSlot("review-toolbar", { id: "landing", component: LandButton });
  registerSlot("sidebar-footer", { id: "landing", component: LandingsUnderWay });
  registerSlot("overlay", { id: "landing", component: EndingToasts });
  registerAction({
    id: "worktree.land",
    title: "Land several worktrees…",
    icon: ListOrdered,
    keywords: "merge queue keep",
    when: () => !!currentPlace.value?.branch,
    run: () => askToLand(currentPlace.value!),
  });
  registerAction({
    id: "landing.last",
    title: "Show the last landing",
    icon: ListOrdered,
    when: () => !!lastLanding(),
    run: () => showLanding(lastLanding()!),
  });
  registerMenu("project", (project) => [
    { label: "Land several…", icon: ListOrdered, run: () => askToLand(project) },
  ]);
}
