import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { pipeline, Readable } from "node:stream";
import { RelayError } from "../../../contract/errors.ts";
import { type Environment, withoutCluster } from "../../../contract/home.ts";
import { decodeNames, encodeName } from "../../file-names.ts";
import { type DetachedExit, type DetachedOptions, runDetached } from "./detached-git.ts";

/** Set by hooks, aliases and editors that start OpenCode. Each would point git at something else than we name. */
const redirectsGit =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|EXTERNAL_DIFF|DIFF_OPTS|\w+_PATHSPECS)$/;

/** What git gets of these variables, and with it each hook, filter and helper that it runs. */
export function variablesForGit(env: Environment): Environment {
  return Object.fromEntries(Object.entries(withoutCluster(env)).filter(([name]) => !redirectsGit.test(name)));
}

/** Settings of the user's that would run their programs, or change what a command reads or prints. */
export const overrides = [
  `core.hooksPath=${devNull}`,
  "core.checkStat=default",
  "core.fsmonitor=false",
  "core.fsync=committed,reference",
  "core.fsyncMethod=batch",
  "core.ignoreStat=false",
  "core.longpaths=true",
  "core.quotePath=false",
  "core.safecrlf=false",
  "core.sparseCheckout=false",
  "core.splitIndex=false",
  "core.trustctime=true",
  "core.untrackedCache=false",
  "diff.suppressBlankEmpty=false",
  "i18n.commitEncoding=UTF-8",
  "merge.conflictStyle=merge",
  "merge.directoryRenames=false",
  "submodule.recurse=false",
];

export const fixedVariables = {
  GIT_AUTHOR_NAME: "Team Relay",
  GIT_AUTHOR_EMAIL: "team-relay@localhost",
  GIT_COMMITTER_NAME: "Team Relay",
  GIT_COMMITTER_EMAIL: "team-relay@localhost",
  GIT_DEFAULT_REF_FORMAT: "files",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  LC_ALL: "C",
};

type Input = string | Buffer | Readable;

export interface GitExit {
  readonly code: number;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** Git in one folder, with no shell, hook or prompt, and with an identity of its own. */
export class Git {
  readonly folder: string;
  readonly #env: Environment;
  readonly #settings: readonly string[];

  private constructor(folder: string, env: Environment, settings: readonly string[] = overrides) {
    this.folder = folder;
    this.#env = env;
    this.#settings = settings;
  }

  static in(folder: string, env: Environment): Git {
    return new Git(folder, { ...variablesForGit(env), ...fixedVariables });
  }

  /** Git with the user's own identity and settings. Only for commands that run no hook. */
  static asUser(folder: string, env: Environment): Git {
    return new Git(folder, variablesForGit(env), []);
  }

  /** Git in a repository that has no files checked out. */
  static bare(gitDir: string, env: Environment): Git {
    return Git.in(gitDir, env).#with({ GIT_DIR: gitDir });
  }

  /** Git for whichever repository it finds from that folder. */
  at(folder: string): Git {
    return Git.in(folder, this.#env);
  }

  /** Never searches for a repository, so a missing `.git` cannot lead it to one further up. */
  boundTo(gitDir: string): Git {
    return this.#with({ GIT_DIR: gitDir, GIT_WORK_TREE: this.folder });
  }

  withIndex(file: string): Git {
    return this.#with({ GIT_INDEX_FILE: file });
  }

  /** Reads and writes objects in that folder, and not in the repository's own. */
  withObjects(folder: string): Git {
    return this.#with({ GIT_OBJECT_DIRECTORY: folder });
  }

  /** Each is written `name=value`. */
  withSettings(settings: readonly string[]): Git {
    return new Git(this.folder, this.#env, [...this.#settings, ...settings]);
  }

  #with(variables: Environment): Git {
    return new Git(this.folder, { ...this.#env, ...variables }, this.#settings);
  }

  #withOptions(args: readonly string[]): string[] {
    return [...this.#settings.flatMap((setting) => ["-c", setting]), ...args];
  }

  /** For commands that talk to a remote. */
  attemptDetached(args: readonly string[], options?: DetachedOptions): Promise<DetachedExit> {
    return runDetached(this.#withOptions(args), { ...options, cwd: this.folder, env: this.#env });
  }

  /** For commands whose exit code is an answer. Rejects only if git could not run. */
  attempt(args: readonly string[], input?: Input): Promise<GitExit> {
    return new Promise((resolve, reject) => {
      const child = execFile(
        "git",
        this.#withOptions(args),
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
      const stdin = child.stdin?.on("error", () => {});
      if (stdin && input instanceof Readable) pipeline(input, stdin, () => {});
      else stdin?.end(input);
    });
  }

  async bytes(args: readonly string[], input?: Input): Promise<Buffer> {
    const exit = await this.attempt(args, input);
    if (exit.code !== 0) throw this.failure(args, exit);
    return exit.stdout;
  }

  async run(args: readonly string[], input?: Input): Promise<string> {
    return (await this.bytes(args, input)).toString().replace(/\n$/, "");
  }

  /** The fields of a command that was given `-z`. */
  async list(args: readonly string[]): Promise<string[]> {
    return splitFields(await this.bytes(args));
  }

  async holds(args: readonly string[]): Promise<boolean> {
    return (await this.attempt(args)).code === 0;
  }

  failure(args: readonly string[], exit: GitExit): RelayError {
    const said = exit.stderr.trim().slice(-1000);
    const storage = /No space left|Read-only file system|quota exceeded|insufficient permission/.test(said);
    const message = `git ${args[0]} failed in ${this.folder}: ${said}\nFix that, then try again.`;
    return new RelayError(storage ? "STORAGE_FAILED" : "INTERNAL", message);
  }
}

/** The fields that end with a NUL. */
export function splitFields(output: Buffer): string[] {
  return decodeNames(output).slice(0, -1);
}

export function joinFields(fields: readonly string[]): Buffer {
  return encodeName(fields.map((field) => `${field}\0`).join(""));
}
