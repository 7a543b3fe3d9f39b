import type { Environment } from "../../../contract/home.ts";
import type { PythonEnvironment, Update } from "../../environment/record.ts";
import type { Folder } from "./folder.ts";

/** What one ecosystem finds in a folder. Each command runs in that folder. */
export interface Commands {
  readonly check?: string | false | undefined;
  /** The project's own lint and typecheck scripts. */
  readonly trials?: readonly string[];
  /** Installs the dependencies. Some tools do that for a whole workspace, in its root. */
  readonly install?: { readonly command: string; readonly folder?: Folder } | undefined;
  /** Builds what the tests load, after all that is installed. */
  readonly build?: string | undefined;
  readonly updates?: readonly Update[];
  readonly python?: PythonEnvironment | undefined;
}

export interface Search {
  /** The folder that the user has open. */
  readonly project: Folder;
  readonly env: Environment;
}

/** The names that projects give to their lint and typecheck scripts. */
export const trialScripts = ["lint", "typecheck", "type-check", "check-types", "check:types", "test:types"];
