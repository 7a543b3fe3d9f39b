import { existsSync } from "node:fs";
import { mkdir, readdir, realpath, rename } from "node:fs/promises";
import { join } from "node:path";
import { absoluteUrl, repositoryName } from "../../client/repository-name.ts";
import { RelayError } from "../../contract/errors.ts";
import type { Environment } from "../../contract/home.ts";
import { removeAll } from "../../host/files.ts";
import type { Checkout } from "../../host/forge/remote.ts";
import { exclusively } from "../../host/workspace/exclusive.ts";
import type { DetachedOptions } from "../../host/workspace/git/detached-git.ts";
import type { Git } from "../../host/workspace/git/git.ts";
import { gitIn, onRemote } from "../../host/workspace/git/remote-git.ts";
import { queueOf } from "../database.ts";

/** A repository that the worker was given: its clone, and a checkout for each run. */
export class Clone {
  readonly url: string;
  readonly name: string;
  readonly #env: Environment;
  #folder: string;

  constructor(url: string, { root, cwd, env }: { root: string; cwd: string; env: Environment }) {
    // It would be in the process list, and in each checkout's config, where a model reads it.
    if (/^\w+:\/\/[^/]*:[^/]*@|^https?:\/\/[^/]*@/i.test(url))
      throw new RelayError(
        "INVALID_INPUT",
        "A repository's URL may hold no password or token. Use an SSH key or a git credential helper.",
      );
    this.url = absoluteUrl(url, cwd);
    this.name = repositoryName(url, cwd);
    this.#env = env;
    this.#folder = join(root, queueOf(this.name));
  }

  /** Makes the clone if need be, and brings it up to date. */
  async open(signal?: AbortSignal): Promise<void> {
    await mkdir(join(this.#folder, "checkouts"), { recursive: true, mode: 0o700 });
    this.#folder = await realpath(this.#folder);
    await gitIn(this.#folder, this.#env).run(["init", "--quiet", "--bare", "clone.git"]);
    // The listing has a time limit, so a remote that never answers is noticed.
    await onRemote(this.#git, ["ls-remote", "--", this.url, "HEAD"], `fetch ${this.name}`, { signal });
    await this.#fetch({ signal, hasNoTimeLimit: true });
  }

  directoryOf(runId: string): string {
    return join(this.#folder, "checkouts", runId);
  }

  gitOf(runId: string): Git {
    return gitIn(this.directoryOf(runId), this.#env);
  }

  /** For the forge, which is found by the checkout's `origin`. A run's command may have changed that. */
  async checkoutOf(runId: string): Promise<Checkout> {
    await this.gitOf(runId).run(["remote", "set-url", "--", "origin", this.url]);
    return { root: this.directoryOf(runId), env: this.#env };
  }

  /** The runs that have a checkout. */
  runs(): Promise<string[]> {
    return readdir(join(this.#folder, "checkouts"));
  }

  /** Keeps a checkout that is there. A commit must be on a branch or tag, which one from a fork's pull request is not. */
  async checkOut(runId: string, commit: string, signal: AbortSignal): Promise<void> {
    if (existsSync(this.directoryOf(runId))) return;
    await exclusively(this.#folder, async () => {
      await this.#fetch({ signal });
      const holders = await this.#git.attempt(["for-each-ref", "--count=1", "--contains", commit]);
      if (holders.stdout.length === 0)
        throw new RelayError("NOT_FOUND", `No branch or tag of ${this.name} has the commit ${commit}.`);
      const draft = join(this.#folder, "draft");
      await removeAll(draft);
      await this.#git.run(["clone", "--quiet", "--no-checkout", "--origin", "origin", ".", draft]);
      const git = gitIn(draft, this.#env);
      await git.run(["remote", "set-url", "--", "origin", this.url]);
      await git.run(["checkout", "--quiet", "--detach", commit]);
      await rename(draft, this.directoryOf(runId));
    });
  }

  remove(runId: string): Promise<void> {
    return removeAll(this.directoryOf(runId));
  }

  get #git(): Git {
    return gitIn(join(this.#folder, "clone.git"), this.#env);
  }

  async #fetch(options: DetachedOptions): Promise<void> {
    const refs = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
    // In the background, a collection could remove objects while a checkout is made from them.
    const git = this.#git.withSettings(["gc.autoDetach=false", "maintenance.autoDetach=false"]);
    await onRemote(
      git,
      ["fetch", "--quiet", "--prune", "--", this.url, ...refs],
      `fetch ${this.name}`,
      options,
    );
  }
}
