import { delimiter, dirname } from "node:path";
import type { Environment } from "../../src/contract/home.ts";
import { entriesOf, isInside } from "../../src/host/environment/paths.ts";
import { checkout } from "../../tests/rig/drivers/index.ts";

/** Without the folders that npm puts on PATH for a script. They hold the tests' `opencode`, which is not the user's. */
export function usersEnvironment(env: Environment): Environment {
  const isFromNpm = (folder: string): boolean =>
    /node_modules[\\/]\.bin$/.test(folder) && isInside(dirname(dirname(folder)), checkout);
  const folders = entriesOf(env.PATH).filter((folder) => !isFromNpm(folder));
  return { ...env, PATH: folders.join(delimiter) };
}
