import fc from "fast-check";
import { expect, test } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
import { freshDestination, KINDS } from "../support/destinations.js";
import { file } from "../support/files.js";

const contract = defineContract({
  name: "t",
  mode: "replace",
  key: "k",
  read: { decimal: "." },
  breaker: { max_quarantined: "100%", max_shrink: "100%" },
  columns: {
    k: { type: "integer" },
    note: { type: "text", nullable: true },
    amount: { type: "decimal(12,2)", min: 0 },
    ratio: { type: "float" },
    at: { type: "timestamptz" },
  },
});

const tricky = fc.constantFrom('"', ",", ";", "\n", "\r\n", "\\", "\\.", "'", "=1+1", "é", "😀", " ", "NULL");
const row = fc.record({
  note: fc.string({ unit: fc.oneof(tricky, fc.string({ unit: "grapheme", maxLength: 2 })), maxLength: 5 }),
  cents: fc.nat(1e9),
  ratio: fc.double({ noNaN: true, noDefaultInfinity: true }).map((ratio) => ratio || 0),
  time: fc.date({ min: new Date("1800-01-01"), max: new Date("2300-01-01"), noInvalidDate: true }),
  fault: fc.constantFrom(...Array(8).fill("none"), "blank", "short", "long", "type", "rule", "quote", "byte"),
  ending: fc.constantFrom("\n", "\r\n"),
});

test("a dirty file loses no record, keeps its lines, and gives the same values everywhere", async () => {
  const targets = await Promise.all(
    [...KINDS, "folder"].map(async (kind, index) => ({
      to: await freshDestination(kind),
      format: index === KINDS.length ? "csv" : undefined,
    })),
  );
  const property = fc.asyncProperty(
    fc.array(row, { minLength: 60, maxLength: 200 }),
    fc.constantFrom(",", ";", "\t"),
    async (rows, mark) => {
      const parts = [Buffer.from(`Report é\n\n${["K", "Note", "amount", "ratio", "at"].join(mark)}\n`)];
      const [good, badLines] = [[], []];
      let line = 4;
      for (const [k, { note, cents, ratio, time, fault, ending }] of rows.entries()) {
        const amount = (cents / 100).toFixed(2);
        const cells = [
          k,
          `"${note.replaceAll('"', '""')}"`,
          { type: "1.005", rule: "-1" }[fault] ?? amount,
          ratio,
          time.toISOString(),
        ];
        const broken = {
          blank: [],
          short: cells.slice(0, -1),
          long: [...cells, "x"],
          quote: [k, '"a"b"', 1, 1, 1],
        }[fault];
        const text = (broken ?? cells).join(mark);
        parts.push(
          Buffer.from(text),
          Buffer.from(fault === "byte" && k % 5 === 0 ? [0xe3] : []),
          Buffer.from(ending),
        );
        if (fault === "none" || (fault === "byte" && k % 5 !== 0))
          good.push({ k, note: note || null, amount, ratio, at: time.getTime() });
        else if (fault !== "blank") badLines.push(line);
        line += text.split("\n").length;
      }
      const input = file("in.csv", Buffer.concat(parts));
      const quarantines = [];
      for (const { to, format } of targets) {
        const { tables } = await load(contract, input, { to, format });
        expect(tables.t).toMatchObject({
          read: good.length + badLines.length,
          published: good.length,
          quarantined: badLines.length,
        });
        const published = await sql("select * from t order by k", { on: to });
        expect(
          published.map((each) => ({ ...each, at: Date.parse(`${each.at.replace(" ", "T")}:00`) })),
        ).toEqual(good);
        quarantines.push(await sql("select * from quarantine.t order by dq_line", { on: to }));
      }
      expect(quarantines[0].map((each) => each.dq_line)).toEqual(badLines);
      for (const quarantine of quarantines) expect(quarantine).toEqual(quarantines[0]);
    },
  );
  await fc.assert(property, { seed: 2027, numRuns: 25, endOnFailure: true });
});
