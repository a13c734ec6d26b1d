export interface Place {
  column: number;
  /** May be fractional, as a short column is centred. */
  row: number;
}

/** Places each node of a graph to the right of its parents, and near their height so that few edges cross. */
export function layOut(nodes: readonly { id: string; parents: readonly string[] }[]): Map<string, Place> {
  const columns: (typeof nodes)[] = [];
  const placed = new Set<string>();
  for (let waiting = nodes; waiting.length > 0; waiting = waiting.filter(({ id }) => !placed.has(id))) {
    const ready = waiting.filter(({ parents }) => parents.every((parent) => placed.has(parent)));
    // Artifacts that were edited by hand could hold a cycle.
    columns.push(ready.length > 0 ? ready : waiting);
    for (const { id } of columns.at(-1) ?? []) placed.add(id);
  }
  const tallest = Math.max(0, ...columns.map(({ length }) => length));
  const places = new Map<string, Place>();
  const pull = ({ parents }: (typeof nodes)[number]): number =>
    parents.reduce((sum, parent) => sum + (places.get(parent)?.row ?? 0), 0) / (parents.length || 1);
  for (const [column, members] of columns.entries()) {
    const top = Math.min((tallest - members.length) / 2, 3);
    const ordered = members.toSorted((a, b) => pull(a) - pull(b) || (a.id < b.id ? -1 : 1));
    for (const [index, { id }] of ordered.entries()) places.set(id, { column, row: top + index });
  }
  return places;
}
