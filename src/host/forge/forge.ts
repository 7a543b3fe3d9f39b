import { z } from "zod";

export interface PullRequest {
  readonly number: number;
  readonly url: string;
  readonly state: "open" | "closed" | "merged";
  /** The commit at its tip. */
  readonly head: string;
}

/** A pull request's two sides. `owner` has the repository to which `branch` was pushed, which may be a fork. */
export interface Sides {
  readonly owner: string;
  readonly branch: string;
  readonly base: string;
}

export interface FailedCheck {
  readonly name: string;
  readonly description: string;
  readonly url: string;
  /** Rejects if the forge has a log and does not give it. Empty if it has none. */
  log(): Promise<string>;
}

/** A review that asks for changes, and is its author's latest. */
export interface ChangeRequest {
  readonly id: string;
  readonly author: string;
  readonly body: string;
  authorMayWrite(): Promise<boolean>;
  comments(): Promise<{ path: string; line: number | undefined; body: string }[]>;
}

/**
 * One repository on a forge. Every text that it returns is untrusted. A failure rejects with a `ForgeError`.
 * It has no way to merge, close or comment.
 */
export interface Forge {
  /** How long to wait before the next poll. */
  waitMs(): number;
  /** The pull request of that branch, in whatever state. */
  find(sides: Sides): Promise<PullRequest | undefined>;
  /** The forge refuses it while that branch has an open one. */
  open(sides: Sides, text: { title: string; body: string }): Promise<PullRequest>;
  pullRequest(number: number): Promise<PullRequest>;
  /** Those whose latest run on that commit failed. One that was canceled or waits for a user has not. */
  failedChecks(commit: string): Promise<FailedCheck[]>;
  changeRequests(number: number): Promise<ChangeRequest[]>;
  issue(number: number): Promise<{ title: string; body: string }>;
}

// What GitHub and Gitea answer alike.

export const Id = z.union([z.number(), z.bigint()]).transform(String);

export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

export const PullRequest = z
  .object({
    number: z.number(),
    html_url: z.url({ protocol: /^https?$/ }),
    state: z.enum(["open", "closed"]),
    merged_at: z.string().nullish(),
    head: z.object({ sha: z.string() }),
  })
  .transform(
    ({ number, html_url, state, merged_at, head }): PullRequest => ({
      number,
      url: html_url,
      state: merged_at ? "merged" : state,
      head: head.sha,
    }),
  );

export const Issue = z.object({ title: z.string(), body: Text });

export const Review = z.object({
  id: Id,
  state: z.string(),
  body: Text,
  /** Null for a deleted account, and on Gitea for a team that was asked to review. */
  user: z.object({ login: z.string() }).nullish(),
});
type Review = z.infer<typeof Review>;

/** Each author's last review among those in these states. A mere comment takes back no request for changes. */
export function lastVerdicts<Each extends Review>(
  reviews: Each[],
  states: string[],
): (Each & { author: string })[] {
  const verdicts = reviews.flatMap((review) =>
    review.user && states.includes(review.state) ? { ...review, author: review.user.login } : [],
  );
  return [...new Map(verdicts.map((review) => [review.author, review])).values()];
}
