import { type Context, createContext, Script } from "node:vm";
import {
  asInteger,
  asString,
  boundMethod,
  type Callable,
  callValue,
  checkItems,
  Dict,
  define,
  fail,
  Generated,
  HostObject,
  type Method,
  Module,
  methodsOf,
  NO_KWARGS,
  type Run,
  replaceWithin,
  repr,
  Tuple,
  table,
  type Value,
} from "../../jinja/index.js";
import { FLAGS, translate } from "./python-regex.js";

const SECONDS_TO_MATCH = 2;
const STEPS_PER_MILLISECOND = 1000;
let watchdog: { script: Script; context: Context } | undefined;

class Match extends HostObject {
  readonly typeName = "Match";

  constructor(readonly found: RegExpExecArray) {
    super();
  }

  /** A group's start and end in UTF-16 units, or nothing if it took no part. */
  private bounds(group: Value): [number, number] | undefined {
    const { indices, groups = {}, length } = this.found;
    const exists =
      typeof group === "string" ? Object.hasOwn(groups, group) : asInteger(group, "A group") < length;
    if (!exists) fail(`The pattern has no group ${repr(group)}.`);
    return typeof group === "string" ? indices?.groups?.[group] : indices?.[Number(group)];
  }

  span(group: Value): number[] {
    return this.bounds(group)?.map((index) => [...this.found.input.slice(0, index)].length) ?? [-1, -1];
  }

  groups(fallback: Value): Value[] {
    return this.found.slice(1).map((text) => text ?? fallback);
  }

  override item(group: Value): string | null {
    const bounds = this.bounds(group);
    return bounds ? this.found.input.slice(...bounds) : null;
  }

  override attribute(name: string): Value | undefined {
    return name === "string" ? this.found.input : boundMethod(MATCH_METHODS, this, name);
  }

  override repr(): string {
    return `<re.Match object; span=(${this.span(0).join(", ")}), match=${repr(this.found[0])}>`;
  }
}

const ofMatch = methodsOf<Match>();

const MATCH_METHODS: ReadonlyMap<string, Method<Match>> = table({
  group: ofMatch(["*groups"], (match, groups) =>
    groups.length > 1 ? new Tuple(groups.map((group) => match.item(group))) : match.item(groups[0] ?? 0),
  ),
  groups: ofMatch(["default?"], (match, fallback = null) => new Tuple(match.groups(fallback))),
  groupdict: ofMatch(
    ["default?"],
    ({ found }, fallback = null) =>
      new Dict(Object.entries(found.groups ?? {}).map(([name, text]) => [name, text ?? fallback])),
  ),
  span: ofMatch(["group?"], (match, group = 0) => new Tuple(match.span(group))),
  start: ofMatch(["group?"], (match, group = 0) => match.span(group)[0] ?? -1),
  end: ofMatch(["group?"], (match, group = 0) => match.span(group)[1] ?? -1),
});

class Pattern extends HostObject {
  readonly typeName = "Pattern";
  private readonly regex: RegExp;

  constructor(
    private readonly source: string,
    flags: number,
  ) {
    super();
    this.regex = translate(source, flags);
  }

  /** The first `limit` matches, or all if it is 0. `frame` puts anchors around the pattern. */
  find(text: Value, limit: Value, run: Run, frame = (source: string): string => source): Match[] {
    const [input, count] = [asString(run.weigh(text), "The text"), asInteger(limit, "The count")];
    const matches: Match[] = [];
    this.withinTime(run, () => {
      for (const found of input.matchAll(new RegExp(frame(this.regex.source), this.regex.flags))) {
        checkItems(matches.push(new Match(found)));
        if (matches.length === count) break;
      }
    });
    return matches;
  }

  /** A pattern can backtrack for ever, and only the timeout of `vm` can interrupt it. */
  private withinTime(run: Run, work: () => void): void {
    watchdog ??= { script: new Script("work()"), context: createContext() };
    watchdog.context.work = work;
    const before = process.cpuUsage().user;
    try {
      watchdog.script.runInContext(watchdog.context, { timeout: SECONDS_TO_MATCH * 1000 });
    } catch (error) {
      // The timeout is made in the other context, so it is no instance of our `Error`.
      if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      fail(
        `The pattern ${repr(this.source)} took more than ${SECONDS_TO_MATCH} seconds to match. Simplify it.`,
      );
    }
    run.spend(((process.cpuUsage().user - before) / 1000) * STEPS_PER_MILLISECOND);
  }

  override attribute(name: string): Value | undefined {
    return name === "pattern" ? this.source : boundMethod(PATTERN_METHODS, this, name);
  }
}

const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t", "\\": "\\" };

function replacementFor(match: Match, replacement: Value, run: Run): string {
  if (typeof replacement !== "string") {
    const result = callValue(replacement, [match], NO_KWARGS, run);
    if (!(result instanceof Promise)) return asString(result, "The replacement");
    result.catch(() => {});
    return fail("A macro that makes replacements for sub() cannot query the database.");
  }
  return replaceWithin(replacement, /\\(?:g<(\w+)>|(\d\d?)|(.))/gs, ([whole, name, number, other]) => {
    if (other !== undefined) return CONTROLS[other] ?? whole;
    const group = name ?? number ?? "";
    return match.item(/^\d+$/.test(group) ? Number(group) : group) ?? "";
  });
}

/** The text around the matches, with what `instead` gives in place of each. */
function around(text: Value, matches: Match[], instead: (match: Match) => Value[]): Value[] {
  const input = asString(text, "The text");
  let position = 0;
  const parts = matches.flatMap((match) => {
    const before = input.slice(position, match.found.index);
    position = match.found.index + match.found[0].length;
    return [before, ...instead(match)];
  });
  return [...parts, input.slice(position)];
}

function substitute(
  pattern: Pattern,
  replacement: Value,
  text: Value,
  count: Value,
  run: Run,
): [string, number] {
  const matches = pattern.find(text, count, run);
  const parts = around(text, matches, (match) => [run.weigh(replacementFor(match, replacement, run))]);
  return [parts.join(""), matches.length];
}

const ofPattern = methodsOf<Pattern>();

function first(frame?: (source: string) => string): Method<Pattern> {
  return ofPattern(["string"], (pattern, text, run) => pattern.find(text, 1, run, frame)[0] ?? null);
}

const PATTERN_METHODS: ReadonlyMap<string, Method<Pattern>> = table({
  search: first(),
  match: first((source) => `^(?:${source})`),
  fullmatch: first((source) => `^(?:${source})$`),
  finditer: ofPattern(["string"], (pattern, text, run) => new Generated(pattern.find(text, 0, run))),
  findall: ofPattern(["string"], (pattern, text, run) =>
    pattern.find(text, 0, run).map((match) => {
      const groups = match.groups("");
      return groups.length > 1 ? new Tuple(groups) : (groups[0] ?? match.found[0]);
    }),
  ),
  split: ofPattern(["string", "maxsplit?"], (pattern, text, limit = 0, run) =>
    around(text, pattern.find(text, limit, run), (match) => match.groups(null)),
  ),
  sub: ofPattern(
    ["repl", "string", "count?"],
    (pattern, replacement, text, count = 0, run) => substitute(pattern, replacement, text, count, run)[0],
  ),
  subn: ofPattern(
    ["repl", "string", "count?"],
    (pattern, replacement, text, count = 0, run) =>
      new Tuple(substitute(pattern, replacement, text, count, run)),
  ),
});

function compile(pattern: Value, flags: Value = 0): Pattern {
  return pattern instanceof Pattern
    ? pattern
    : new Pattern(asString(pattern, "The pattern"), asInteger(flags, "The flags"));
}

/** A pattern's method as a function of the module: the pattern goes first, and the flags last. */
function withPattern(name: string, method: Method<Pattern>): Callable {
  const ownArguments = name.startsWith("sub") ? 3 : name === "split" ? 2 : 1;
  return define(name, ["pattern", "*args", "flags?", "**kwargs"], (pattern, args, flags, kwargs, run) =>
    method(name, compile(pattern, flags ?? args[ownArguments]), args.slice(0, ownArguments), kwargs, run),
  );
}

export const reModule = new Module("modules.re", {
  ...Object.fromEntries([...PATTERN_METHODS].map(([name, method]) => [name, withPattern(name, method)])),
  ...FLAGS,
  IGNORECASE: FLAGS.I,
  MULTILINE: FLAGS.M,
  DOTALL: FLAGS.S,
  VERBOSE: FLAGS.X,
  ASCII: FLAGS.A,
  compile: define("compile", ["pattern", "flags?"], (pattern, flags) => compile(pattern, flags)),
  escape: define("escape", ["pattern"], (text) =>
    asString(text, "The text").replace(/[()[\]{}?*+\-|^$\\.&~#\s]/g, "\\$&"),
  ),
});
