import type { Contract } from "../contract/model.js";
import { RefusedError } from "../errors.js";
import type { RunOptions } from "../options.js";
import type { LoadResult } from "./result.js";

/** A contract, or the path of its file. */
export type ContractSource = Contract | string;

export interface GateOptions extends RunOptions {
  /** Overrides the contract's `read.encoding`. */
  encoding?: string;
}

export async function resolveContract(
  source: ContractSource,
  { encoding }: GateOptions = {},
): Promise<Contract> {
  const contract =
    typeof source === "string" ? await (await import("../contract/yaml.js")).readContract(source) : source;
  if (encoding === undefined) return contract;
  return {
    ...contract,
    read: { ...contract.read, encoding },
    fingerprint: `${contract.fingerprint}-${encoding}`,
  };
}

/** Times a run. A refused input is one of its outcomes, not an exception. */
export async function timed<T extends Omit<LoadResult, "seconds">>(
  run: () => Promise<T>,
): Promise<LoadResult & Partial<T>> {
  const start = performance.now();
  const outcome = await run().catch((error) => {
    if (error instanceof RefusedError) return { status: "refused", tables: {}, error: error.message };
    throw error;
  });
  return { ...outcome, seconds: Math.round(performance.now() - start) / 1000 } as LoadResult & Partial<T>;
}
