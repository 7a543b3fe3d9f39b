import type { Context } from "../../src/cli/context.ts";
import type { Settings } from "../../src/contract/settings/schema.ts";
import type { Scope } from "../stage/scope.ts";
import type { Options } from "./options.ts";
import type { Trees } from "./trees.ts";

/** What all parts of one call of the command share. */
export interface Evaluation extends Pick<Context, "env" | "out" | "err"> {
  readonly options: Options;
  /** The real path of the given repository, which is only read. */
  readonly repository: string;
  /** The user's own relay home. The one in `env` is the evaluation's. */
  readonly usersHome: string;
  /** Those that a run in the given repository would have, with the flags on top. */
  readonly settings: Settings;
  readonly trees: Trees;
  /** A temporary folder that ends with the scope. */
  readonly scratch: string;
  readonly scope: Scope;
  readonly signal: AbortSignal;
}
