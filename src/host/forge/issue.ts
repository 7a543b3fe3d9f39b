import { RelayError } from "../../contract/errors.ts";
import { inert } from "../../contract/inert.ts";
import { clip, oneLine, quote } from "../../contract/text.ts";
import { fill } from "../prompts/prompt.ts";
import type { Mask } from "../secrets/mask.ts";
import { Git } from "../workspace/git/git.ts";
import { listRemotes } from "../workspace/git/remote-git.ts";
import { connect } from "./connect.ts";
import { type Checkout, repositoryOf } from "./remote.ts";
import { findRepository, type Repository, webUrlOf } from "./servers.ts";

const LONGEST_ISSUE = 30_000;
/** So few words beside the address, as in "please work on", do not say what the change is. */
const FEW_WORDS = 3;

/** As a browser or a chat gives it: in angle brackets, with a query or a comment's anchor, or at a sentence's end. */
const ISSUE_URL = /<?(https?:\/\/[^\s<>]{1,500}?)\/issues\/(\d{1,10})\b\/?(?:[?#][^\s<>]*)?>?\.?/;

/**
 * The task with the text of the issue whose address it is. Among other words in the first line, only an issue of the
 * project's own repository counts. Only a user can have the token read another repository.
 */
export async function withIssue(
  checkout: Checkout,
  { task, isFromUser }: { task: string; isFromUser: boolean },
  loadMask: () => Promise<Mask>,
): Promise<string> {
  const [line = ""] = task.split("\n", 1);
  const [written = "", address, number] = ISSUE_URL.exec(line) ?? [];
  if (!address) return task;
  const isWholeTask = written === task;
  const repository = await findRepository(address, checkout.env);
  const isOwn = repository !== undefined && (await isRemoteOf(checkout, repository));
  if (!isOwn && !isWholeTask) return task;
  if (!repository)
    throw new RelayError(
      "INVALID_INPUT",
      "That issue is not on GitHub, nor on a Gitea that GITEA_SERVER_URL names. Set that variable, or give the issue's text as the task.",
    );

  const server = isOwn || isFromUser ? repository.server : { ...repository.server, token: undefined };
  const forge = await connect({ ...repository, server });
  const { title, body } = await forge.issue(Number(number)).catch((error: Error) => {
    throw new RelayError("FORGE_FAILED", `The issue could not be read. ${error.message}`);
  });
  const mask = await loadMask();
  // The issue's page hides these comments, so the user has not seen what they say.
  const visible = body.replace(/<!--[\s\S]*?(?:-->|$)/g, "").replace(/[\u{E0000}-\u{E007F}]/gu, "");
  // The first paragraph names the run, its branch, its commit and its pull request.
  const saysWhat = (line.replace(written, "").match(/[\p{L}\p{N}]+/gu) ?? []).length > FEW_WORDS;
  return fill("issue", {
    ...(saysWhat ? { before: task } : { after: isWholeTask ? "Work on that issue." : task }),
    url: `${webUrlOf(repository)}/issues/${number}`,
    text: quote(clip(inert(mask(`${oneLine(title, 500)}\n\n${visible}`.trim())), LONGEST_ISSUE)),
    warning: fill("issue-warning"),
  });
}

/** The task for people to read. The warning about an issue's text is meant for the workers. */
export function withoutIssueWarning(task: string): string {
  return task.replaceAll(` ${fill("issue-warning")}`, "");
}

async function isRemoteOf(checkout: Checkout, repository: Repository): Promise<boolean> {
  for (const remote of await listRemotes(Git.in(checkout.root, checkout.env))) {
    const found = await repositoryOf(checkout, remote);
    if (found && webUrlOf(found).toLowerCase() === webUrlOf(repository).toLowerCase()) return true;
  }
  return false;
}
