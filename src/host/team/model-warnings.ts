import type { Attachment } from "../../contract/briefs.ts";
import type { Content } from "../../contract/prompts.ts";
import type { RunRequest } from "../../contract/runs.ts";
import { listed, oneLine } from "../../contract/text.ts";
import type { TurnProgress } from "../../contract/turns.ts";
import type { Workflow } from "../../contract/workflows.ts";
import { taskPrompt } from "../prompts/task.ts";
import type { Models, Runtime } from "../runtime.ts";

// Warnings for the start of a run or a task: what would fail silently with the chosen models.

type Tell = (progress: TurnProgress) => void;

const media = [
  { input: "image", mime: /^image\/(?!svg)/, name: /\.(?:png|jpe?g|gif|webp)$/i, words: "images" },
  { input: "pdf", mime: /^application\/pdf/, name: /\.pdf$/i, words: "PDFs" },
] as const;

export function warningsOf(
  { workflow, settings: { budget, roles } }: Pick<RunRequest, "workflow" | "settings">,
  attachments: readonly Attachment[],
  models: Models,
): string[] {
  const modelsOf = (names: string[]): string[] => [
    ...new Set(names.flatMap((name) => roles[name]?.models ?? [])),
  ];
  const unseen = warnOfUnseen(attachments, modelsOf(rolesWithAttachments(workflow)), models);
  return [
    ...(budget.usd === undefined ? [] : warnOfUnpriced(modelsOf(Object.keys(roles)), models)),
    ...unseen,
    ...(unseen.length > 0
      ? ["If that matters, stop the run, and start it with another model or in words."]
      : []),
  ];
}

/** An implementer gets them only where no planner has put them into words. */
function rolesWithAttachments({ stages }: Workflow): string[] {
  const plan = stages.findIndex(({ kind }) => kind === "plan");
  return stages.flatMap(({ kind, role }, index) => {
    const isUnplanned = kind === "implement" && (plan < 0 || index < plan);
    return kind === "plan" || kind === "ask" || isUnplanned ? String(role) : [];
  });
}

/** For a budget in dollars that some of the `chosen` models would never use up. */
function warnOfUnpriced(chosen: readonly string[], models: Models): string[] {
  const unpriced = chosen.filter((model) => models.unpriced.includes(model));
  if (unpriced.length === 0) return [];
  return [
    `budget.usd cannot limit ${listed(unpriced)}, for which OpenCode has no price, as on a subscription. budget.requests and budget.tokens can.`,
  ];
}

/** For the attachments that OpenCode would take out of a request to one of the `chosen` models. */
function warnOfUnseen(
  attachments: readonly Attachment[],
  chosen: readonly string[],
  models: Models,
): string[] {
  return media.flatMap(({ input, mime, name, words }) => {
    // A file that the task only mentions has no type yet.
    const files = attachments.filter((file) => mime.test(file.mime) || name.test(file.filename ?? ""));
    const unable = chosen.filter((model) => models.without[input].includes(model));
    if (files.length === 0 || unable.length === 0) return [];
    const names = listed(files.map(({ filename }) => oneLine(filename ?? "the attachment", 100)));
    return `${listed(unable)} cannot read ${words}, and so will not see ${names}.`;
  });
}

/** A task's model is known only once its turn has started, so that event gets the warning. */
export async function withWarnings(runtime: Runtime, content: Content, tell: Tell): Promise<Tell> {
  const { files = [] } = content.kind === "task" ? taskPrompt(content) : {};
  if (files.length === 0) return tell;
  const models = await runtime.models();
  return (progress) => {
    if (progress.kind !== "started" || !progress.model) return tell(progress);
    tell({ ...progress, warning: warnOfUnseen(files, [progress.model], models).join(" ") || undefined });
  };
}
