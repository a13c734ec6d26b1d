import { seededRandom } from "../../src/demo/transactions.js";

/** Amounts are in cents. `plan` is missing where a document has no transfer number. */
export interface Plan {
  id: number;
  transfer: string;
  ug: string;
}

export interface Note {
  number: string;
  year: number;
  plan?: Plan;
  kind: "decentralisation" | "annulment" | "return";
  /** The same total, split into the note's lines and into its ledger entries. */
  lines: number[];
  entries: number[];
  reports: ("enviadas" | "recebidas")[];
}

export interface Commitment {
  number: string;
  year: number;
  plan?: Plan;
  description: string;
  committed: number;
  annulled: number;
  paid: number;
  /** For each later year, the balance that opened it and what it paid of that. */
  carried: { year: number; balance: number; paid: number }[];
}

export interface Ledger {
  plans: Plan[];
  notes: Note[];
  commitments: Commitment[];
}

const YEARS = [2024, 2025, 2026];
const MENTIONS = [
  "TED Nº #",
  "TED#",
  "NUMERO DE TRANSFERÊNCIA:#-UNIDADE",
  "TED 11/2026 (#)",
  "TRANSFEREGOV Nº #",
];

export const sum = (amounts: number[]) => amounts.reduce((total, amount) => total + amount, 0);
const padded = (number: number, width: number) => String(number).padStart(width, "0");

/** What truly happened in one invented ministry. Those of different seeds, below 100, share no number. */
export function inventLedger(seed: number): Ledger {
  const random = seededRandom(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = <T>(choices: readonly T[]) => choices[below(choices.length)];
  const some = <T>(most: number, make: (index: number) => T) =>
    Array.from({ length: 1 + below(most) }, (_, index) => make(index));
  // Round amounts make equal lines common, and those are the hard case.
  const amount = () => pick([50_000, 50_000, 100_000, 1000 + below(1e9)]);
  const split = (total: number) => {
    const count = 1 + below(3);
    const parts = Array.from({ length: count - 1 }, () => Math.floor(total / pick([count, 7])));
    return [...parts, total - sum(parts)];
  };
  let serial = 0;
  const numbered = (ug: string, year: number, kind: string) =>
    `${ug}00001${year}${kind}${padded(++serial, 6)}`;

  const ministry = `98${padded(seed, 4)}`;
  const plans = some(4, (index) => ({
    id: seed * 10 + index,
    transfer: `${pick(["100", "1AB", "7AA"])}${padded(seed, 2)}${index}`,
    ug: `99${padded(seed, 3)}${index}`,
  }));

  const notes = [...plans, undefined].flatMap((plan) =>
    some(6, (): Note => {
      const year = pick(YEARS);
      const kind = pick(["decentralisation", "decentralisation", "annulment", "return"] as const);
      const lines = some(3, amount);
      const isReturn = kind === "return";
      return {
        ...{ year, plan, kind, lines, entries: split(sum(lines)) },
        number: numbered(isReturn && plan ? plan.ug : ministry, year, "NC"),
        reports: below(3) === 0 ? ["enviadas", "recebidas"] : [isReturn ? "recebidas" : "enviadas"],
      };
    }),
  );

  const commitments = [...plans, undefined].flatMap((plan) =>
    some(4, (): Commitment => {
      const year = pick(YEARS);
      const committed = amount();
      const annulled = pick([0, below(committed / 2)]);
      const paid = pick([0, below(committed - annulled), committed - annulled]);
      const carried: Commitment["carried"] = [];
      for (let next = year + 1, balance = committed - annulled - paid; next <= 2026 && balance > 0; next++) {
        const payment = pick([0, below(balance), balance]);
        carried.push({ year: next, balance, paid: payment });
        // Part of what is left may be cancelled, which no report shows.
        balance -= payment + pick([0, below(balance - payment)]);
      }
      return {
        ...{ year, plan, committed, annulled, paid, carried },
        number: numbered(plan?.ug ?? ministry, year, "NE"),
        description: plan ? pick(MENTIONS).replace("#", plan.transfer) : "PAGAMENTO DE 7 DIARIAS - TED",
      };
    }),
  );
  return { plans, notes, commitments };
}

/** The true value of gold's measures for one plan, or for the money without a plan. */
export function totalsOf(ledger: Ledger, plan: Plan | undefined) {
  const notes = ledger.notes.filter((note) => note.plan === plan);
  const commitments = ledger.commitments.filter((commitment) => commitment.plan === plan);
  return {
    orcamento_recebido: sum(notes.flatMap(({ kind, lines }) => (kind === "decentralisation" ? lines : []))),
    orcamento_devolvido: sum(notes.flatMap(({ kind, lines }) => (kind === "decentralisation" ? [] : lines))),
    orcamento_nao_classificado: 0,
    empenhado: sum(commitments.map(({ committed }) => committed)),
    empenho_anulado: sum(commitments.map(({ annulled }) => annulled)),
    despesas_liquidada: sum(commitments.map(({ paid }) => paid)),
    despesas_pagas_exercicio: sum(commitments.map(({ paid }) => paid)),
    restos_a_pagar: sum(commitments.map(({ carried }) => carried[0]?.balance ?? 0)),
    despesas_pagas_rap: sum(commitments.flatMap(({ carried }) => carried.map(({ paid }) => paid))),
  };
}
