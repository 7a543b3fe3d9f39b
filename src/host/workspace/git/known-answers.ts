// An id names the same content in every repository and for ever, and a run asks the same few questions many times.
import { LRUCache } from "lru-cache";
import type { Git, GitExit } from "./git.ts";

const objectId = /^[0-9a-f]{40,}$/;

const answers = new LRUCache<string, GitExit>({
  maxSize: 8 * 2 ** 20,
  sizeCalculation: ({ stdout }) => stdout.length + 1000,
});

/** A git command whose output depends only on these revisions. It is remembered only if all of them are ids. */
export interface Question {
  readonly revisions: readonly string[];
  readonly args: readonly string[];
}

/** As `git.attempt`. An answer with a complaint is not remembered, since the repository may only lack an object. */
export async function ask(git: Git, question: Question): Promise<GitExit> {
  const exit = answers.get(keyOf(question)) ?? (await git.attempt(question.args));
  if (!exit.stderr) remember(question, exit);
  return exit;
}

/** As `git.bytes`. */
export async function answerTo(git: Git, question: Question): Promise<Buffer> {
  const exit = await ask(git, question);
  if (exit.code !== 0) throw git.failure(question.args, exit);
  return exit.stdout;
}

export function knownAnswer(question: Question): Buffer | undefined {
  return answers.get(keyOf(question))?.stdout;
}

/** For an answer that another command has given. */
export function noteAnswer(question: Question, stdout: Buffer): void {
  remember(question, { code: 0, stdout, stderr: "" });
}

function remember(question: Question, exit: GitExit): void {
  if (question.revisions.every((revision) => objectId.test(revision))) answers.set(keyOf(question), exit);
}

function keyOf({ args }: Question): string {
  return args.join("\0");
}
