/** The notices in the inbox's order, and marking them read. */
import { computed } from "@preact/signals";
import { call, collection } from "../../link";
import { attempt } from "../../ui";
import { longestWaitFirst } from "./policy";

export const inbox = computed(() => longestWaitFirst(collection("notices").value.values()));

export function markRead(terminal: string | null = null): Promise<unknown> {
  return attempt(call("notices.read", { terminal }));
}
