/** A terminal's place on the page. */
export interface PaneProps {
  id: string;
  /** The tab, or group of split panes, that it belongs to. */
  tab: string;
  floating?: boolean;
  placement?: "tab" | "tile" | "peek";
}

export function TerminalPane({ id }: PaneProps) {
  return <div class="terminal-pane" data-terminal={id} />;
}
