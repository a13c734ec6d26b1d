import type { Contract } from "../../contract/model.js";
import type { Destination } from "../../destination/destination.js";
import { RefusedError } from "../../errors.js";
import { emptyResult, sensitiveNames } from "../result.js";

/**
 * For `.catch` on a load: records its refusal, with any new `sensitive` marks, which hide the values of earlier runs.
 * A destination that has nothing yet is left as it was.
 */
export function recordingRefusal(
  destination: Destination,
  jobs: readonly { contract: Contract; files?: readonly { name: string }[] }[],
): (error: unknown) => Promise<never> {
  return async (error) => {
    if (!(error instanceof RefusedError)) throw error;
    await destination.rollback();
    if (destination.tables.length === 0) throw error;
    // A refusal may quote a line of the file.
    const mayQuote = jobs.every(({ contract }) => sensitiveNames(contract).length === 0);
    await destination.commit(
      jobs.map(({ contract, files = [] }) => ({
        table: contract.name,
        status: "refused",
        detail: {
          ...emptyResult(),
          inputs: files.map(({ name }) => name),
          sensitive: sensitiveNames(contract),
          error: mayQuote ? error.message : undefined,
        },
      })),
    );
    throw error;
  };
}
