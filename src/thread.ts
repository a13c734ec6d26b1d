import { type MessagePort, parentPort } from "node:worker_threads";
import { buffersOf, type Reply, type Task } from "./runtime/threads.js";

// What each thread of a `ThreadPool` runs. It loads only the code of the tasks that it is given.
const TASKS = {
  readWhole: async () => (await import("./read/threads/tasks.js")).readWhole,
  readCsvPiece: async () => (await import("./read/threads/tasks.js")).readCsvPiece,
  assembleGroup: async () => (await import("./gate/assembly/row-group.js")).assembleGroup,
  parseSheetPiece: async () => (await import("./read/formats/xlsx/piece.js")).parseSheetPiece,
} satisfies Record<string, () => Promise<Task<never, unknown>>>;

const port = parentPort as MessagePort;
const reply = (message: Reply, moved?: ArrayBuffer[]): void => port.postMessage(message, moved);

port.on("message", async ({ task, job }: { task: keyof typeof TASKS; job: never }) => {
  try {
    const run: Task<never, unknown> = await TASKS[task]();
    const result = await run(job, (done) => reply({ done }));
    reply({ result }, buffersOf(result));
  } catch (error) {
    reply({ error });
  }
});
