/** Applies a collection's changes so that whatever did not change keeps its identity. */
import type { Change } from "../protocol/generated";

/** Returns `next`, with each part that equals the same part of `previous` replaced by that one. */
function reuseUnchanged<T>(previous: unknown, next: T): T {
  if (typeof previous !== "object" || typeof next !== "object" || !previous || !next) return next;
  if (Array.isArray(previous) !== Array.isArray(next)) return next;
  const old = previous as Record<string, unknown>;
  const fresh = next as Record<string, unknown>;
  const keys = Object.keys(fresh);
  let same = keys.length === Object.keys(old).length;
  for (const key of keys) {
    if (Object.hasOwn(old, key)) fresh[key] = reuseUnchanged(old[key], fresh[key]);
    same &&= fresh[key] === old[key];
  }
  return same ? (previous as T) : next;
}

/** Returns `records` itself if the changes make no difference. */
export function applyChanges(
  records: ReadonlyMap<string, unknown>,
  changes: readonly Change[],
): ReadonlyMap<string, unknown> {
  const next = new Map(records);
  for (const { reset, put, drop } of changes) {
    if (reset) next.clear();
    for (const [key, record] of Object.entries(put))
      next.set(key, reuseUnchanged(records.get(key), record));
    for (const key of drop) next.delete(key);
  }
  if (next.size !== records.size) return next;
  for (const [key, record] of next) if (records.get(key) !== record) return next;
  return records;
}
