import { realpathSync } from "node:fs";
import { createHubClient, type HubClient } from "../client/hub/client.ts";
import type { Environment } from "../contract/home.ts";
import type { Arguments, OperationName, Output } from "../contract/operations/index.ts";
import type { Printer } from "./terminal/printer.ts";
import type { Ask } from "./terminal/questions.ts";

/** A command's environment and streams. Commands use these, and not those of `process`. */
export interface Context {
  readonly env: Environment;
  readonly cwd: string;
  readonly out: Printer;
  readonly err: Printer;
  /** Absent when there is no terminal at which a user could answer. */
  readonly ask?: Ask;
}

/** The hub, called as the user at the command line. */
export interface UserHub {
  call<Name extends OperationName>(name: Name, input: Arguments<Name>): Promise<Output<Name>>;
  follow: HubClient["follow"];
}

export function hubOf({ env, cwd }: Pick<Context, "env" | "cwd">): UserHub {
  const { call, follow } = createHubClient(env);
  const project = realpathSync.native(cwd);
  return { call: (name, input) => call(name, input, { as: "person", project }), follow };
}
