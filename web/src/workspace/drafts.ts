/** Unsent text. It outlives the field that it was typed in, until its owner sets it to "". */
import { signal } from "@preact/signals";

const STORAGE_KEY = "moorage.v1.drafts";
/** Beyond this many, the draft that was edited longest ago is dropped. */
const MAX_DRAFTS = 100;

interface Draft {
  text: string;
  stored: boolean;
}

const drafts = signal(new Map(readStored()));

/**
 * The draft under `key`, and its setter. With `stored` it also survives a reload of this tab.
 * Never set that for text that is meant for an ephemeral terminal: browsers write storage to disk.
 */
export function textDraft(key: string, { stored = false } = {}) {
  const onValue = (text: string): void => {
    const others = [...drafts.peek()].filter(([other]) => other !== key);
    const own: [string, Draft][] = text ? [[key, { text, stored }]] : [];
    const all = [...others, ...own].slice(-MAX_DRAFTS);
    drafts.value = new Map(all);
    try {
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify(all.filter(([, draft]) => draft.stored)));
    } catch {
      // Storage is full or turned off, so the drafts last until the page reloads.
    }
  };
  return { value: drafts.value.get(key)?.text ?? "", onValue };
}

function readStored(): [string, Draft][] {
  try {
    return [
      ...new Map<string, Draft>(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]") as []),
    ];
  } catch {
    return [];
  }
}
