/** What a table should hold after each command, in plain arrays. */

export interface Row {
  id: number;
  email: string;
  amount: number;
  version: number;
}

interface Content {
  rows: Row[];
  discarded: Set<Row>;
  isErased: boolean;
}

interface Load {
  batch: string;
  content: Content;
  isWide: boolean;
  isFirst: boolean;
}

type Held = { row: Row; batch: string; content: Content }[];

interface State {
  table: Held;
  quarantine: Held;
  /** Under merge, the deletions that have won. */
  deleted: Held;
  loads: Load[];
}

export class Model {
  now: State = { table: [], quarantine: [], deleted: [], loads: [] };
  /** The state before each load that can be undone. */
  private earlier: { load: Load; state: State }[] = [];
  private contents: Content[] = [];
  isWide = false;

  constructor(
    readonly mode: "replace" | "append" | "merge",
    readonly retained: number,
  ) {}

  get last() {
    return this.now.loads.at(-1);
  }

  load(rows: Row[], batch: string) {
    this.contents.push({ rows, discarded: new Set(), isErased: false });
    this.publish(this.contents.at(-1), batch);
    return "published";
  }

  /** The last load's file again, with no batch name. */
  retry() {
    const { content, batch, isWide } = this.last;
    if (this.mode !== "replace" || isWide === this.isWide) return "unchanged";
    if (content.isErased) return "tripped";
    this.publish(content, batch);
    return "published";
  }

  replay() {
    const released = this.now.quarantine.filter(({ row }) => this.passes(row));
    this.now = { ...this.now, quarantine: this.now.quarantine.filter((each) => !released.includes(each)) };
    this.add(released);
    if (this.mode === "merge" && released.some(({ batch }) => batch !== this.last.batch)) this.earlier = [];
  }

  discard(id: number) {
    for (const { row, content } of this.now.quarantine) if (row.id === id) content.discarded.add(row);
    this.now = { ...this.now, quarantine: this.now.quarantine.filter(({ row }) => row.id !== id) };
  }

  /** Returns whether there was something to undo. */
  undo(named?: string) {
    const load = named ? this.now.loads.find(({ batch }) => batch === named) : this.last;
    if (!load || (named && this.mode !== "append")) return false;
    const before = named ? undefined : this.earlier.find((each) => each.load === load)?.state;
    if (!before && !named && !load.isFirst) return false;
    const isOwn = ({ batch }) => this.mode === "replace" || batch === load.batch;
    const back = (key) => [
      ...this.now[key].filter((each) => !isOwn(each)),
      ...(before?.[key].filter(isOwn) ?? []),
    ];
    const order = [...(before?.loads ?? []), ...this.now.loads];
    this.now = {
      table: this.mode === "merge" ? (before?.table ?? []) : back("table"),
      quarantine: back("quarantine"),
      deleted: before?.deleted ?? [],
      loads: back("loads").sort((a, b) => order.indexOf(a) - order.indexOf(b)),
    };
    this.earlier = this.earlier.filter((each) => (named ? each.load.batch !== named : each.load !== load));
    return true;
  }

  erase(email: string) {
    const without = (held: Held) => held.filter(({ row }) => row.email !== email);
    const erased = (state: State) => ({
      ...state,
      table: without(state.table),
      quarantine: without(state.quarantine),
    });
    this.now = erased(this.now);
    for (const each of this.earlier) each.state = erased(each.state);
    for (const content of this.contents) content.isErased = true;
  }

  prune() {
    this.earlier = [];
  }

  private passes({ amount }: Row) {
    return amount <= (this.isWide ? 200 : 100);
  }

  private publish(content: Content, batch: string) {
    const state = this.now;
    const stays = (each) => this.mode !== "replace" && each.batch !== batch;
    const isFirst = this.mode === "append" ? state.loads.every(stays) : state.loads.length === 0;
    const load = { batch, content, isWide: this.isWide, isFirst };
    const read = content.rows
      .filter((row) => !content.discarded.has(row))
      .map((row) => ({ row, batch, content }));
    this.now = {
      table: this.mode === "merge" ? state.table : state.table.filter(stays),
      deleted: state.deleted,
      quarantine: [...state.quarantine.filter(stays), ...read.filter(({ row }) => !this.passes(row))],
      loads: [...state.loads.filter(stays), load],
    };
    this.add(read.filter(({ row }) => this.passes(row)));
    this.earlier = [...this.earlier, { load, state }].slice(-this.retained);
  }

  /** Under merge, the latest version of a key wins, and an amount of 0 deletes it. */
  private add(added: Held) {
    const all = [...this.now.table, ...this.now.deleted, ...added];
    if (this.mode !== "merge") {
      this.now = { ...this.now, table: all };
      return;
    }
    const isLatest = ({ row }) =>
      !all.some((other) => other.row.id === row.id && other.row.version > row.version);
    const deletions = added.filter((each) => each.row.amount === 0 && isLatest(each));
    const table = all.filter((each) => each.row.amount > 0 && isLatest(each));
    this.now = { ...this.now, table, deleted: [...this.now.deleted, ...deletions] };
  }
}
