import { raw, type Sql } from "../../sql/sql.js";
import type { Replacement } from "../adapters/adapter.js";
import type { Relation } from "../builtins/index.js";
import type { Node } from "../node.js";
import { compileSql } from "./compile.js";
import type { Session } from "./connections.js";
import type { Invocation } from "./invocation.js";
import { RunContext } from "./run-context.js";

/** A node at work, with its connection and its template context. */
export class Job {
  readonly context: RunContext;

  constructor(
    readonly invocation: Invocation,
    readonly node: Node,
    readonly session: Session,
  ) {
    this.context = new RunContext(invocation, node, session);
  }

  get relation(): Relation {
    return this.invocation.project.environment.relationOf(this.node);
  }

  /** Renders the node's SQL and saves it under target/compiled. */
  async compile(): Promise<string> {
    const text = await compileSql(this.node, this.context, this.invocation, this.session);
    this.invocation.artifacts.saveCompiled(this.node, text);
    return text;
  }

  async replacement(): Promise<Replacement> {
    const { relation, node, session, invocation } = this;
    const isPending = (schema: string, name: string): boolean => invocation.isPending(schema, name);
    return { relation, existing: await session.kindOf(relation), config: node.config, isPending };
  }
}

/** A project's query in brackets, on lines of its own because it may end in a comment. */
export function bracketed(query: string): Sql {
  return raw(`(\n${query}\n)`);
}
