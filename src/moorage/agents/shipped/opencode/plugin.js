// An OpenCode plugin that tells Moorage which conversation this process is in.
import { writeFileSync } from "node:fs";

export const Moorage = async () => {
  const subagents = new Set();
  return {
    event: async ({ event: { type, properties } }) => {
      if (type.startsWith("session.") && properties.info?.parentID) subagents.add(properties.info.id);
      if (type !== "session.status" || subagents.has(properties.sessionID)) return;
      try {
        const report = JSON.stringify({ session_id: properties.sessionID });
        writeFileSync(`${process.env.MOORAGE_REPORTS}/${process.pid}.json`, report);
      } catch {
        // Without the report the agent cannot be resumed, but an error here would disturb its turn.
      }
    },
  };
};
