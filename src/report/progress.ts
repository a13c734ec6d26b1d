import type { ProgressEvent } from "../options.js";
import { shorten } from "../text.js";
import { painterFor, printable } from "./terminal.js";

type Task = Extract<ProgressEvent, { kind: "progress" }>;

export interface ProgressDisplay {
  onProgress(event: ProgressEvent): void;
  /** Takes the bars off the screen. */
  stop(): void;
}

const BAR_WIDTH = 24;
/** Short work shows nothing, and a log gets a line only now and then. */
const REDRAW_MS = { terminal: 200, pipe: 10_000 };

/** Shows long work as bars on a terminal, and as plain lines in a pipe. */
export async function showProgress(stream: NodeJS.WriteStream): Promise<ProgressDisplay> {
  const tasks = new Map<string, Task>();
  const paint = painterFor(stream);
  const screen = stream.isTTY
    ? (await import("log-update")).createLogUpdate(stream, { showCursor: true })
    : undefined;
  const bar = (task: Task): string => {
    const filled = Math.round((BAR_WIDTH * task.done) / task.total);
    return `${paint("cyan", "━".repeat(filled))}${paint("dim", "─".repeat(BAR_WIDTH - filled))} ${describe(task, stream.columns - BAR_WIDTH - 2)}`;
  };
  const redraw = (): void => {
    if (!screen) for (const task of tasks.values()) stream.write(`${describe(task, 200)}\n`);
    else if (tasks.size === 0) screen.clear();
    else screen([...tasks.values()].map(bar).join("\n"));
  };
  const timer = setInterval(redraw, screen ? REDRAW_MS.terminal : REDRAW_MS.pipe).unref();
  return {
    onProgress(event): void {
      if (event.kind === "notice") {
        screen?.clear();
        stream.write(`${printable(event.message)}\n`);
      } else if (event.done < event.total) tasks.set(event.task, event);
      else tasks.delete(event.task);
    },
    stop(): void {
      clearInterval(timer);
      screen?.clear();
    },
  };
}

function describe({ task, done, total, unit }: Task, width: number): string {
  const percent = Number.isFinite(total) ? `${Math.floor((100 * done) / total)}%`.padStart(3) : "  …";
  const amount = unit === "bytes" ? ` (${Math.round(done / 1e6)} MB)` : "";
  return `${percent} ${shorten(printable(task), Math.max(20, width - 18))}${amount}`;
}
