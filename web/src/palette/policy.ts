/** Ranks the palette's items by what was typed. Pure. */

export interface Searchable {
  title: string;
  detail?: string;
  keywords?: string;
}

const startsWord = (text: string, at: number) => at === 0 || !/[\p{L}\p{N}]/u.test(text[at - 1]!);

function scoreIn(text: string, word: string): number {
  let best = 0;
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    best = Math.max(best, at === 0 ? 10 : startsWord(text, at) ? 8 : 4);
  }
  return best;
}

/** True if each letter starts a word or follows the previous match: `spri` for `Split right`. */
function abbreviates(text: string, word: string): boolean {
  let ends = [-1];
  for (const letter of word) {
    const next = [];
    for (let at = text.indexOf(letter, ends[0]! + 1); at >= 0; at = text.indexOf(letter, at + 1)) {
      if (startsWord(text, at) || ends.includes(at - 1)) next.push(at);
    }
    if (!next.length) return false;
    ends = next;
  }
  return true;
}

/** The score is 0 unless every word of the query is found. A match in the title counts most. */
export function score(item: Searchable, query: string): number {
  const title = item.title.toLowerCase();
  const rest = `${item.detail ?? ""} ${item.keywords ?? ""}`.toLowerCase();
  let total = 1 / (title.length + 1);
  for (const word of query.toLowerCase().split(/\s+/).filter(Boolean)) {
    const found = Math.max(scoreIn(title, word), scoreIn(rest, word) / 2);
    if (!found && !abbreviates(title, word)) return 0;
    total += found || 1;
  }
  return total;
}

/** The sections that have matches, each best first, and the one with the best match on top. */
export function rank<S extends { items: readonly Searchable[] }>(
  sections: readonly S[],
  query: string,
): S[] {
  if (!query.trim()) return sections.filter(({ items }) => items.length);
  const scored = sections.map((section) => {
    const all = section.items.map((item) => ({ item, points: score(item, query) }));
    const found = all.filter(({ points }) => points).sort((a, b) => b.points - a.points);
    return {
      best: found[0]?.points ?? 0,
      section: { ...section, items: found.map(({ item }) => item) },
    };
  });
  return scored
    .filter(({ best }) => best)
    .sort((a, b) => b.best - a.best)
    .map(({ section }) => section);
}
