import { z } from "zod";
import { type Api, unless } from "./api.ts";
import { type FailedCheck, type Forge, Id, Issue, lastVerdicts, PullRequest, Review, Text } from "./forge.ts";

const Statuses = z
  .object({
    statuses: z.array(z.object({ state: z.string(), context: Text, description: Text, target_url: Text })),
  })
  .transform(({ statuses }) => statuses);

const CheckRun = z.object({
  id: Id,
  name: z.string(),
  conclusion: Text,
  html_url: Text,
  output: z.object({ title: Text, summary: Text, text: Text }),
  app: z.object({ slug: Text }).nullish(),
});
const CheckRuns = z.object({ check_runs: z.array(CheckRun) }).transform(({ check_runs }) => check_runs);

const Comment = z.object({
  path: z.string(),
  body: Text,
  line: z.number().nullish(),
  original_line: z.number().nullish(),
});

const Permission = z.object({ permission: z.string() });

const REPO = "/repos/{owner}/{repo}";

export function gitHub(api: Api, repository: { owner: string; repo: string }): Forge {
  const paged = { ...repository, per_page: 100 };

  function describe({ id, name, html_url, output, app }: z.infer<typeof CheckRun>): FailedCheck {
    return {
      name,
      description: [output.title, output.summary].filter(Boolean).join("\n"),
      url: html_url,
      // A job of GitHub Actions has the id of its check run.
      log: async () =>
        app?.slug === "github-actions"
          ? api.tail(`${REPO}/actions/jobs/{id}/logs`, { ...repository, id })
          : output.text,
    };
  }

  return {
    waitMs: () => api.waitMs,

    async find({ owner, branch }) {
      const query = { ...repository, head: `${owner}:${branch}`, state: "all" };
      const found = await api.get(`${REPO}/pulls`, query, z.array(PullRequest));
      return found.find(({ state }) => state === "open") ?? found[0];
    },

    open: ({ owner, branch, base }, text) =>
      api.post(`${REPO}/pulls`, { ...repository, ...text, head: `${owner}:${branch}`, base }, PullRequest),

    pullRequest: (number) => api.get(`${REPO}/pulls/{number}`, { ...repository, number }, PullRequest),

    async failedChecks(commit) {
      const statuses = await api.list(`${REPO}/commits/{commit}/status`, { ...paged, commit }, Statuses);
      // A fine-grained token may be unable to read check runs, which must not hide the rest.
      const runs = await api
        .list(`${REPO}/commits/{commit}/check-runs`, { ...paged, commit }, CheckRuns)
        .catch(unless(403));
      return [
        ...(runs ?? [])
          .filter(({ conclusion }) => ["failure", "timed_out"].includes(conclusion))
          .map(describe),
        ...statuses
          .filter(({ state }) => ["failure", "error"].includes(state))
          .map(({ context, description, target_url }) => ({
            name: context,
            description,
            url: target_url,
            log: async () => "",
          })),
      ];
    },

    async changeRequests(number) {
      const reviews = await api.list(`${REPO}/pulls/{number}/reviews`, { ...paged, number }, z.array(Review));
      return lastVerdicts(reviews, ["CHANGES_REQUESTED", "APPROVED", "DISMISSED"])
        .filter(({ state }) => state === "CHANGES_REQUESTED")
        .map(({ id, author, body }) => ({
          id,
          author,
          body,
          // `author_association` would not do: a member or a collaborator may have only read access.
          async authorMayWrite() {
            const path = `${REPO}/collaborators/{author}/permission`;
            const found = await api.get(path, { ...repository, author }, Permission).catch(unless(403, 404));
            return found?.permission === "admin" || found?.permission === "write";
          },
          async comments() {
            const path = `${REPO}/pulls/{number}/reviews/{id}/comments`;
            const comments = await api.list(path, { ...paged, number, id }, z.array(Comment));
            return comments.map((each) => ({ ...each, line: each.line ?? each.original_line ?? undefined }));
          },
        }));
    },

    issue: (number) => api.get(`${REPO}/issues/{number}`, { ...repository, number }, Issue),
  };
}
