import { z } from "zod";
import { type Api, unless } from "./api.ts";
import { type Forge, Id, Issue, lastVerdicts, PullRequest, Review, Text } from "./forge.ts";

const Status = z.object({ status: z.string(), context: Text, description: Text, target_url: Text });
const Statuses = z
  .object({ statuses: z.array(Status).nullish() })
  .transform(({ statuses }) => statuses ?? []);

const Jobs = z
  .object({ jobs: z.array(z.object({ id: Id, html_url: Text })).nullish() })
  .transform(({ jobs }) => jobs ?? []);

/** `official` says that the author had write access, or the right to approve on a protected branch. */
const GiteaReview = Review.extend({ official: z.boolean(), dismissed: z.boolean() });

const Comment = z.object({
  path: z.string(),
  body: Text,
  position: z.number(),
  original_position: z.number(),
});

const REPO = "/repos/{owner}/{repo}";

export function gitea(api: Api, repository: { owner: string; repo: string }): Forge {
  const paged = { ...repository, limit: 50 };
  const headOf = (owner: string, branch: string): string =>
    owner === repository.owner ? branch : `${owner}:${branch}`;

  /** A status of Gitea Actions links to its job's page. Other CI keeps its logs to itself. */
  async function logAt(page: string): Promise<string> {
    const [path, run] = /\/actions\/runs\/(\d+)\/jobs\/\d+$/.exec(page) ?? [];
    if (!path || !run) return "";
    const jobs = await api.list(`${REPO}/actions/jobs`, { ...paged, status: "failure" }, Jobs);
    const job = jobs.find(({ html_url }) => html_url.endsWith(path));
    return job ? api.tail(`${REPO}/actions/jobs/{id}/logs`, { ...repository, id: job.id }) : "";
  }

  return {
    waitMs: () => api.waitMs,

    find: ({ owner, branch, base }) =>
      api
        .get(`${REPO}/pulls/{base}/{head}`, { ...repository, base, head: headOf(owner, branch) }, PullRequest)
        .catch(unless(404)),

    open: ({ owner, branch, base }, text) =>
      api.post(`${REPO}/pulls`, { ...repository, ...text, head: headOf(owner, branch), base }, PullRequest),

    pullRequest: (number) => api.get(`${REPO}/pulls/{number}`, { ...repository, number }, PullRequest),

    async failedChecks(commit) {
      const statuses = await api.list(`${REPO}/commits/{commit}/status`, { ...paged, commit }, Statuses);
      return (
        statuses
          .filter(({ status }) => ["failure", "error"].includes(status))
          // Gitea Actions reports a canceled job as a failure.
          .filter(({ description }) => description !== "Has been cancelled")
          .map(({ context, description, target_url: url }) => ({
            name: context,
            description,
            url,
            log: () => logAt(url),
          }))
      );
    },

    async changeRequests(number) {
      const reviews = await api.list(
        `${REPO}/pulls/{number}/reviews`,
        { ...paged, number },
        z.array(GiteaReview),
      );
      return lastVerdicts(reviews, ["REQUEST_CHANGES", "APPROVED"])
        .filter(({ state, dismissed }) => state === "REQUEST_CHANGES" && !dismissed)
        .map(({ id, author, body, official }) => ({
          id,
          author,
          body,
          // Only a repository's admins may ask for somebody else's permission.
          authorMayWrite: async () => official,
          async comments() {
            const path = `${REPO}/pulls/{number}/reviews/{id}/comments`;
            const comments = await api.get(path, { ...repository, number, id }, z.array(Comment));
            return comments.map((each) => ({
              ...each,
              line: each.position || each.original_position || undefined,
            }));
          },
        }));
    },

    issue: (number) => api.get(`${REPO}/issues/{number}`, { ...repository, number }, Issue),
  };
}
