import type { Contract, ContractInput } from "../contract/model.js";
import { RefusedError, UsageError } from "../errors.js";
import type { RunOptions } from "../options.js";
import type { LoadResult } from "./result.js";

/** A contract, what `defineContract` takes, or the path of a contract's file. */
export type ContractSource = Contract | ContractInput | string;

export interface GateOptions extends RunOptions {
  /** Overrides the contract's `read.encoding`. */
  encoding?: string;
}

export async function resolveContract(
  source: ContractSource,
  { encoding }: GateOptions = {},
): Promise<Contract> {
  const contract = await contractOf(source);
  if (encoding === undefined) return contract;
  return {
    ...contract,
    read: { ...contract.read, encoding },
    fingerprint: `${contract.fingerprint}-${encoding}`,
    formerFingerprints: contract.formerFingerprints.map((former) => `${former}-${encoding}`),
  };
}

async function contractOf(source: ContractSource): Promise<Contract> {
  if (typeof source === "string") return (await import("../contract/yaml.js")).readContract(source);
  if (source instanceof Promise) throw new UsageError("The contract is a promise. Await it first.");
  if (isChecked(source)) return source;
  return (await import("../contract/contract.js")).defineContract(source);
}

function isChecked(source: Contract | ContractInput): source is Contract {
  return typeof (source as Contract | undefined)?.locate === "function";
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
