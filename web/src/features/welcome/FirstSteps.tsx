/** The three steps from an empty app to a first task: an agent, a repository, and the task. */
import { Check, Copy, FolderGit2, FolderOpen, Play, RefreshCw } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { call, collection, reachable } from "../../link";
import type { AgentOffer, Project } from "../../protocol/generated";
import {
  attempt,
  Badge,
  baseName,
  Button,
  copyText,
  IconButton,
  messageOf,
  useAsync,
} from "../../ui";
import { homePath } from "../../workspace/derived";
import { askTask } from "../commands";
import { chooseProject } from "../projects";
import { ScriptsOffer } from "./scripts";

export function FirstSteps() {
  const survey = useAsync(() => call("start.survey", { location: "local" }), [reachable("local")]);
  const [chosen, choose] = useState<Project>();
  const open = [...collection("projects").value.values()];
  const project = chosen ?? open[0];
  const agents = survey.value?.agents;
  const paths = new Set([
    ...open.filter(({ location }) => location === "local").map(({ repo }) => repo),
    ...(survey.value?.repositories ?? []),
  ]);
  const openPath = async (path: string) => choose(await call("project.open", { path }));
  return (
    <ol class="first-steps">
      <Step title="Have a coding agent" done={!!agents?.some(({ found }) => found)}>
        {agents ? (
          <Agents agents={agents} reload={survey.reload} />
        ) : (
          <p class="muted">{survey.error ? messageOf(survey.error) : "Looking…"}</p>
        )}
      </Step>
      <Step title="Choose a repository" done={!!project}>
        <div class="row first-choices">
          {[...paths].map((path) => (
            <Button
              key={path}
              icon={FolderGit2}
              title={homePath("local", path)}
              aria-pressed={project?.location === "local" && project.repo === path}
              onClick={() => void attempt(openPath(path))}
            >
              {baseName(path)}
            </Button>
          ))}
          <Button
            icon={FolderOpen}
            onClick={() => void chooseProject().then((picked) => picked && choose(picked))}
          >
            Open a project
          </Button>
        </div>
        {project && <ScriptsOffer key={project.repo} project={project} />}
      </Step>
      <Step title="Start a task" done={false}>
        <p class="muted">
          The agent works in a worktree of its own. You review what it did, and then keep it.
        </p>
        <div>
          <Button
            variant="primary"
            guarded={false}
            icon={Play}
            onClick={() =>
              void attempt(askTask(project ? { ...project, worktree: project.repo } : null))
            }
          >
            New task
          </Button>
        </div>
      </Step>
    </ol>
  );
}

function Step(props: { title: string; done: boolean; children: ComponentChildren }) {
  return (
    <li class="stack" data-done={props.done || undefined}>
      <h3 class="row">
        {props.title}
        {props.done && <Check size={14} role="img" aria-label="Done" />}
      </h3>
      {props.children}
    </li>
  );
}

function Agents({ agents, reload }: { agents: AgentOffer[]; reload: () => void }) {
  const [wanted, setWanted] = useState<AgentOffer>();
  const found = agents.filter((agent) => agent.found);
  const missing = agents.filter((agent) => !agent.found && agent.install && !agent.untried);
  return (
    <>
      {found.length ? (
        <p class="row first-choices">
          <span class="muted">Found:</span>
          {found.map(({ name, untried }) => (
            <Badge key={name} tone="ok">
              {name}
              {untried && " (not tried)"}
            </Badge>
          ))}
        </p>
      ) : (
        <p class="muted">
          None was found on your PATH. To look around without one, run <code>moorage demo</code>.
        </p>
      )}
      <details open={!found.length}>
        <summary class="muted">Install {found.length ? "another" : "one"}</summary>
        <div class="row first-choices">
          {missing.map((agent) => (
            <Button
              key={agent.name}
              variant="ghost"
              aria-pressed={agent.name === wanted?.name}
              onClick={() => setWanted(agent)}
            >
              {agent.name}
            </Button>
          ))}
        </div>
        {wanted && (
          <div class="row">
            <code class="grow first-command">{wanted.install}</code>
            <IconButton
              icon={Copy}
              label="Copy the command"
              onClick={() => void copyText(wanted.install)}
            />
            <IconButton icon={RefreshCw} label="Look again" onClick={reload} />
          </div>
        )}
      </details>
    </>
  );
}
