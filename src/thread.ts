import { type MessagePort, parentPort } from "node:worker_threads";
import type { Reply, Task } from "./runtime/threads.js";

// What each thread of a `ThreadPool` runs. It loads only the code of the tasks that it is given.
const TASKS = {
  readWhole: async () => (await import("./read/threads/tasks.js")).readWhole,
  readCsvPiece: async () => (await import("./read/threads/tasks.js")).readCsvPiece,
  parseSheetPiece: async () => (await import("./read/formats/xlsx/piece.js")).parsePiece,
} satisfies Record<string, () => Promise<Task<never, unknown>>>;

const port = parentPort as MessagePort;
const reply = (message: Reply): void => port.postMessage(message);

port.on("message", async ({ task, job }: { task: keyof typeof TASKS; job: never }) => {
  try {
    const run: Task<never, unknown> = await TASKS[task]();
    reply({ result: await run(job, (done) => reply({ done })) });
  } catch (error) {
    reply({ error });
  }
});
