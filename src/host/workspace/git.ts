import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";

/** Set by hooks, aliases and editors that start OpenCode. Each would point git at something else than we name. */
const redirectsGit =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|EXTERNAL_DIFF|DIFF_OPTS|\w+_PATHSPECS)$/;

export function withoutGitRedirects(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !redirectsGit.test(name)));
}

const overrides = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "core.fsync=committed,reference",
  "core.fsyncMethod=batch",
  "core.ignoreStat=false",
  "core.longpaths=true",
  "core.quotePath=false",
  "core.safecrlf=false",
  "core.sparseCheckout=false",
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "diff.suppressBlankEmpty=false",
  "i18n.commitEncoding=UTF-8",
  "merge.conflictStyle=merge",
  "merge.directoryRenames=false",
  "submodule.recurse=false",
].flatMap((setting) => ["-c", setting]);

const fixedVariables = {
  GIT_AUTHOR_NAME: "Team Relay",
  GIT_AUTHOR_EMAIL: "team-relay@localhost",
  GIT_COMMITTER_NAME: "Team Relay",
  GIT_COMMITTER_EMAIL: "team-relay@localhost",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  LC_ALL: "C",
};

export interface GitExit {
  readonly code: number;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** Git in one folder, with no shell, hook or prompt, and with an identity of its own. */
export class Git {
  readonly folder: string;
  readonly #env: Environment;

  private constructor(folder: string, env: Environment) {
    this.folder = folder;
    this.#env = env;
  }

  static in(folder: string, env: Environment): Git {
    return new Git(folder, { ...withoutGitRedirects(env), ...fixedVariables });
  }

  /** Git for whichever repository it finds from that folder. */
  at(folder: string): Git {
    return Git.in(folder, this.#env);
  }

  /** Never searches for a repository, so a missing `.git` cannot lead it to one further up. */
  boundTo(gitDir: string): Git {
    return new Git(this.folder, { ...this.#env, GIT_DIR: gitDir, GIT_WORK_TREE: this.folder });
  }

  withIndex(file: string): Git {
    return new Git(this.folder, { ...this.#env, GIT_INDEX_FILE: file });
  }

  /** For commands whose exit code is an answer. Rejects only if git could not run. */
  attempt(args: readonly string[], input?: string | Buffer): Promise<GitExit> {
    return new Promise((resolve, reject) => {
      const child = execFile(
        "git",
        [...overrides, ...args],
        { cwd: this.folder, env: this.#env, encoding: "buffer", maxBuffer: 2 ** 29, windowsHide: true },
        (error, stdout, stderr) => {
          const code = error ? error.code : 0;
          if (typeof code === "number") return resolve({ code, stdout, stderr: stderr.toString() });
          const advice = "Check that git is on the PATH and that the folder still exists.";
          const message = `git ${args[0]} could not run in ${this.folder} (${code ?? error?.signal}). ${advice}`;
          reject(new RelayError("INTERNAL", message, { cause: error }));
        },
      );
      // Git may exit before it has read its input; the exit code tells why.
      child.stdin?.on("error", () => {}).end(input);
    });
  }

  async bytes(args: readonly string[], input?: string | Buffer): Promise<Buffer> {
    const exit = await this.attempt(args, input);
    if (exit.code !== 0) throw this.failure(args, exit);
    return exit.stdout;
  }

  async run(args: readonly string[], input?: string | Buffer): Promise<string> {
    return (await this.bytes(args, input)).toString().replace(/\n$/, "");
  }

  /** The fields of a command that was given `-z`. */
  async list(args: readonly string[]): Promise<string[]> {
    return splitFields((await this.bytes(args)).toString());
  }

  async holds(args: readonly string[]): Promise<boolean> {
    return (await this.attempt(args)).code === 0;
  }

  failure(args: readonly string[], exit: GitExit): RelayError {
    const said = exit.stderr.trim().slice(-1000);
    const storage = /No space left|Read-only file system|quota exceeded|insufficient permission/.test(said);
    const message = `git ${args[0]} failed in ${this.folder}: ${said}\nMend that, then resume the run.`;
    return new RelayError(storage ? "STORAGE_FAILED" : "INTERNAL", message);
  }
}

export function splitFields(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

export function joinFields(fields: readonly string[]): string {
  return fields.map((field) => `${field}\0`).join("");
}
