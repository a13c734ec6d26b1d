import type { Contract } from "../contract/model.js";
import type { Part } from "../database/catalog.js";
import type { Destination } from "../destination/destination.js";
import { RefusedError } from "../errors.js";
import type { InputIdentity } from "../read/batch.js";
import { displayName } from "../sql/column-type.js";
import { quotedList } from "../text.js";

/**
 * Checks that the table still holds the batches that these inputs went into. A batch with no rows left is
 * forgotten, so that it can be loaded again; returns whether there was one. One with some left is refused.
 */
export async function forgetDeletedBatches(
  contract: Contract,
  inputs: readonly InputIdentity[],
  destination: Destination,
): Promise<boolean> {
  const given = new Set(inputs.map(({ fingerprint }) => fingerprint));
  const holdsOne = ({ provenance }: Part): boolean =>
    provenance?.inputs.some(({ fingerprint }) => given.has(fingerprint)) ?? false;
  const altered = await destination.alteredParts(contract, holdsOne);
  const short = altered.filter(({ deleted = 0 }) => deleted > 0);
  const partial = short.find(({ rows }) => rows > 0);
  if (partial) {
    const { key, rows, deleted = 0, provenance } = partial;
    const files = quotedList(provenance?.inputs.map(({ name }) => name) ?? []);
    throw new RefusedError(
      `The batch "${key.dq_batch}" of ${displayName(contract)} has ${rows} of its ${rows + deleted} rows; the rest were deleted. ` +
        `To bring them back, load ${files} with that name as --batch. To leave them out, do not load that again.`,
    );
  }
  destination.forget(contract, (part) => short.includes(part));
  return short.length > 0;
}
