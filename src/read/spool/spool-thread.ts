import { on } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { Spool } from "./spool.js";
import type { Message } from "./threaded-spool.js";

// The other half of `ThreadedSpool`. A failure ends the thread, and reaches the reader as its error.
const port = parentPort as MessagePort;
const spool: Spool = new Spool(...(workerData as ConstructorParameters<typeof Spool>));

for await (const [message] of on(port, "message") as AsyncIterable<[Message | undefined]>) {
  for (const call of message?.calls ?? []) spool.addBlock(...call);
  await spool.drain();
  port.postMessage(message?.memory ?? (await spool.finish().finally(() => spool.close())));
}
