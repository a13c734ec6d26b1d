import { type MessagePort, parentPort } from "node:worker_threads";
import { readCsvPiece, readWhole } from "./read/threads/tasks.js";
import type { Reply, Task } from "./runtime/threads.js";

// What each thread of a `ThreadPool` runs.
const TASKS = { readWhole, readCsvPiece } satisfies Record<string, Task<never, unknown>>;

const port = parentPort as MessagePort;
const reply = (message: Reply): void => port.postMessage(message);

port.on("message", async ({ task, job }: { task: keyof typeof TASKS; job: never }) => {
  try {
    reply({ result: await TASKS[task](job, (done) => reply({ done })) });
  } catch (error) {
    reply({ error });
  }
});
