import { stripVTControlCharacters } from "node:util";
import { messageOf, RelayError } from "../../contract/errors.ts";
import { inert } from "../../contract/inert.ts";
import type { ForgeFeedback, PullRequestStatus, Pushed } from "../../contract/pull-requests.ts";
import { clip, listed, oneLine, quote } from "../../contract/text.ts";
import { fill } from "../prompts/prompt.ts";
import type { Mask } from "../secrets/mask.ts";
import { ForgeError } from "./api.ts";
import type { ChangeRequest, FailedCheck, Forge } from "./forge.ts";
import { forgeOf } from "./publish.ts";
import { type Checkout, remoteTip } from "./remote.ts";

const SHOWN_CHECKS = 4;
const SHOWN_REVIEWS = 3;
const LONGEST_LOG = 6000;
const LONGEST_DESCRIPTION = 1500;
const LONGEST_REVIEW = 10_000;

export interface Poll {
  readonly pushed: Pushed;
  readonly number: number;
  /** The keys for which a follow-up has been started. */
  readonly answered: readonly string[];
}

/** Asks the forge what has happened to a pull request. Changes nothing. */
export async function pollPullRequest(
  checkout: Checkout,
  poll: Poll,
  loadMask: () => Promise<Mask>,
): Promise<PullRequestStatus> {
  const found = await forgeOf(checkout, poll.pushed);
  if ("whyNone" in found) throw new RelayError("FORGE_FAILED", found.whyNone);
  const { forge } = found;
  try {
    const { state, head } = await forge.pullRequest(poll.number);
    const feedback = state === "open" ? await feedbackOn(forge, head, poll, loadMask) : undefined;
    // For a moment after a push, the forge still shows the commit before it.
    const isCurrent = feedback && (await remoteTip(checkout, poll.pushed)) === head;
    return { isOver: state !== "open", ...(isCurrent && { feedback }), waitMs: forge.waitMs() };
  } catch (error) {
    if (isRateLimit(error)) return { isOver: false, waitMs: forge.waitMs() };
    throw error;
  }
}

/** One request after the other, as GitHub asks. */
async function feedbackOn(
  forge: Forge,
  head: string,
  { number, answered }: Poll,
  loadMask: () => Promise<Mask>,
): Promise<ForgeFeedback | undefined> {
  const commitKey = `commit ${head}`;
  const failed = answered.includes(commitKey) ? [] : await forge.failedChecks(head);
  const requests: ChangeRequest[] = [];
  for (const request of await forge.changeRequests(number))
    if (
      requests.length < SHOWN_REVIEWS &&
      !answered.includes(keyOf(request)) &&
      (await request.authorMayWrite())
    )
      requests.push(request);
  if (failed.length + requests.length === 0) return undefined;

  const mask = await loadMask();
  const clean: Mask = (text) => inert(mask(stripVTControlCharacters(text)));
  const checks: string[] = [];
  for (const check of failed.slice(0, SHOWN_CHECKS)) checks.push(quote(await describeCheck(check, clean)));
  const reviews: string[] = [];
  for (const request of requests) reviews.push(quote(await describeReview(request, clean)));
  const others = listed(failed.slice(SHOWN_CHECKS).map(({ name }) => oneLine(clean(name), 100)));
  const view = { number, checks, reviews, others: others && quote(others) };
  return {
    keys: [...(failed.length > 0 ? [commitKey] : []), ...requests.map(keyOf)],
    summary:
      failed.length > 0
        ? `CI failed${requests.length > 0 ? " and changes were requested" : ""}`
        : "Changes were requested",
    task: fill("pull-request-feedback", view),
  };
}

function keyOf({ id }: ChangeRequest): string {
  return `review ${id}`;
}

async function describeCheck({ name, description, url, log }: FailedCheck, clean: Mask): Promise<string> {
  const text = await log().catch((error: unknown) => {
    if (isRateLimit(error)) throw error;
    return `Its log could not be read: ${messageOf(error)}`;
  });
  return [
    oneLine(clean(`${name} ${url}`), 400),
    clip(clean(description), LONGEST_DESCRIPTION),
    excerptOf(clean(text)),
  ]
    .filter(Boolean)
    .join("\n");
}

/** The lines that lead up to the last error. After it, a job of GitHub Actions only cleans up. */
function excerptOf(log: string): string {
  const lines = log.trimEnd().split("\n");
  const end = lines.findLastIndex((line) => line.includes("##[error]")) + 1 || lines.length;
  const text = lines
    .slice(0, end)
    .map((line) => line.replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /, ""))
    .join("\n");
  return text.length > LONGEST_LOG ? `…${text.slice(-LONGEST_LOG).replace(/^[\uDC00-\uDFFF]/, "")}` : text;
}

async function describeReview({ author, body, comments }: ChangeRequest, clean: Mask): Promise<string> {
  const remarks = (await comments()).map(
    (each) => `${each.path}${each.line ? `:${each.line}` : ""}: ${each.body}`,
  );
  return clip(clean([`${author}: ${body}`, ...remarks].join("\n")), LONGEST_REVIEW);
}

function isRateLimit(error: unknown): boolean {
  return error instanceof ForgeError && error.status === 429;
}
