import { isTemporal } from "../../sql/column-type.js";
import { quotedList } from "../../text.js";
import { named, type Odcs } from "./shape.js";
import type { Translation } from "./translation.js";

const FRESHNESS = /^(latency|ly|freshness)$/i;
const MINUTES: [RegExp, number][] = [
  [/^(m|min|minutes?)$/, 1],
  [/^(h|hr|hours?)$/, 60],
  [/^(d|days?)$/, 24 * 60],
  [/^(y|yr|years?)$/, 365 * 24 * 60],
];

/** A latency becomes its element's freshness. The other levels are promises about a service, not about rows. */
export function addServiceLevels(
  translation: Translation,
  { slaProperties, slaDefaultElement, schema }: Odcs,
): void {
  for (const [index, { property, value, unit, element }] of slaProperties.entries()) {
    if (!FRESHNESS.test(property)) continue;
    const at = ["slaProperties", index];
    const written = `${value}${unit}`;
    const minutes = Number(value) * (MINUTES.find(([units]) => units.test(unit ?? ""))?.[1] ?? Number.NaN);
    for (const target of (element ?? slaDefaultElement ?? "").split(/\s*,\s*/)) {
      const [name = "", owner] = target.split(".").reverse();
      const object = owner === undefined ? translation.object : named(schema, owner);
      if (object && object !== translation.object) continue;
      const field = object && translation.field(name);
      const skip = (reason: string): void => translation.skip(`the ${property}: ${reason}`, at);
      if (!field || !isTemporal(field.type))
        skip(`its element "${target}" is no date or timestamp of this object`);
      else if (!(minutes > 0)) skip("it needs a number and a unit, such as 4 and d");
      else field.column.freshness = /^\d+[mhd]$/.test(written) ? written : `${Math.ceil(minutes)}m`;
    }
  }
  const others = new Set(
    slaProperties.map(({ property }) => property).filter((name) => !FRESHNESS.test(name)),
  );
  if (others.size > 0)
    translation.skip(`the service levels ${quotedList([...others])}, which no batch can show`, [
      "slaProperties",
    ]);
}
