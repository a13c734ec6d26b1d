import { UsageError } from "../errors.js";
import type { Contract, ContractInput } from "./model.js";

/** A contract, what `defineContract` takes, or the path of a contract's file. */
export type ContractSource = Contract | ContractInput | string;

/** `encoding` overrides the contract's `read.encoding`. */
export async function resolveContract(source: ContractSource, encoding?: string): Promise<Contract> {
  const contract = await contractOf(source);
  if (encoding === undefined) return contract;
  return { ...variantOf(contract, encoding), read: { ...contract.read, encoding } };
}

/** The contract under another fingerprint, so that inputs loaded under the original are not `unchanged`. */
export function variantOf(contract: Contract, suffix: string): Contract {
  return {
    ...contract,
    fingerprint: `${contract.fingerprint}-${suffix}`,
    formerFingerprints: contract.formerFingerprints.map((former) => `${former}-${suffix}`),
  };
}

async function contractOf(source: ContractSource): Promise<Contract> {
  if (typeof source === "string") return (await import("./yaml.js")).readContract(source);
  if (source instanceof Promise) throw new UsageError("The contract is a promise. Await it first.");
  if (isChecked(source)) return source;
  return (await import("./contract.js")).defineContract(source);
}

function isChecked(source: Contract | ContractInput): source is Contract {
  return typeof (source as Contract | undefined)?.locate === "function";
}
