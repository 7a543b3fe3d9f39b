import { basename } from "node:path";
import type { Environment } from "../../contract/home.ts";
import { Git } from "../workspace/git/git.ts";
import { holdsSecrets } from "./env-files.ts";

// Masking a value that anyone can read protects nothing, and damages the plans and diffs that use the same word.

const defaults = new Set(
  `password passw0rd changeme changeit postgres postgresql mysql mariadb mongodb redis rabbitmq minioadmin keycloak
  elastic elasticsearch clickhouse cassandra localstack localhost wordpress database username administrator admin root
  guest secret secretkey supersecret mysecret mypassword mysecretpassword rootpassword testpassword development
  production testing test example default placeholder undefined disabled required optional`.split(/\s+/),
);

/** Whether it is a well-known default, also one written like `change-me` or `Password123`. */
export function isDefault(value: string): boolean {
  return defaults.has(value.toLowerCase().replace(/[-_]|1(23)?!?$/g, ""));
}

/** A search reads every file, so each is made once in a process. */
const searches = new Map<string, Promise<string[]>>();

/** Those of the values that the project's last commit has outside env files. None if git cannot tell. */
export function committedAmong(
  values: readonly string[],
  project: string,
  env: Environment,
): Promise<string[]> {
  const lines = values.filter((value) => !/[\n\0]/.test(value));
  const key = JSON.stringify([project, lines]);
  const found = searches.get(key) ?? search(lines, project, env).catch(() => []);
  searches.set(key, found);
  return found;
}

async function search(values: readonly string[], project: string, env: Environment): Promise<string[]> {
  if (values.length === 0) return [];
  const git = Git.in(project, { ...env, GIT_NO_LAZY_FETCH: "1" });
  const plain = ["-z", "--no-color", "--no-line-number", "--no-column", "--full-name"];
  // The values go through stdin, since any process can read another's arguments.
  const args = ["grep", "-IFo", ...plain, "-f", "-", "HEAD", "--", ":/"];
  const { stdout } = await git.attempt(args, values.join("\n"));
  const matches = [...stdout.toString().matchAll(/^HEAD:(.*)\0(.*)$/gm)].flatMap(([, path = "", text]) =>
    holdsSecrets(basename(path)) ? [] : text,
  );
  return values.filter((value) => matches.includes(value));
}
