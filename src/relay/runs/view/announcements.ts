import type { EffectInput } from "../../../contract/effects.ts";
import type { AttentionItem, Outcome } from "../../../contract/status.ts";
import { inlineQuotes, oneLine, plural, quote } from "../../../contract/text.ts";
import { type Command, Outputs } from "../../../machines/commands.ts";
import { tellInbox } from "../../../machines/inbox/inbox.ts";
import { stopsOf } from "../../../machines/run/blockers.ts";
import type { Announcement, News } from "../../../machines/run/news.ts";
import type { Run } from "../../../machines/run/run.ts";
import { memberOf } from "../../../machines/run/slots.ts";
import { ownStepsOf } from "../../../machines/run/steps.ts";
import type { Presenter } from "../../engine/snapshots.ts";
import { headlineOf, installFirst, outcomeOf } from "./outcome.ts";
import { reportOf } from "./report.ts";
import { describeStop } from "./stops.ts";
import { attentionFor, describeCheckoutChanges, describeFailure } from "./worker-conditions.ts";

type Toast = EffectInput<"toast.show">;

interface Words {
  toast?: Toast;
  notice: string;
}

const SHOWN_STEPS = 10;

const variants: Partial<Record<Outcome, Toast["variant"]>> = {
  canceled: "info",
  failed: "error",
  not_applied: "warning",
  not_committed: "warning",
};

/** Turns what a run announces into a toast, and a notice in the manager's chat. */
export const present: Presenter = (context, announcement): Command[] => {
  const run = context as Run;
  const { news, toastKey, chat } = announcement as Announcement;
  const words = wordsFor(run, news);
  if (!words) return [];
  const out = new Outputs(0);
  if (toastKey && words.toast) {
    const effect = { type: "toast.show", input: words.toast };
    out.commands.push({ type: "execute", key: toastKey, subject: run.id, effect });
  }
  if (chat !== "none") {
    const content = { kind: "notice", text: words.notice } as const;
    tellInbox(out, run.managerSessionID, {
      type: "post",
      letter: { content, wakes: chat === "wake", guarded: false },
    });
  }
  return out.commands;
};

/** Undefined if the news is outdated by the time that the run has come to rest. */
function wordsFor(run: Run, news: News): Words | undefined {
  const plain = (variant: Toast["variant"], text: string): Words => ({
    toast: toast(variant, text),
    notice: `${run.id}: ${text}`,
  });
  switch (news.kind) {
    case "stop":
      return stopsOf(run).includes(news.stop) ? aboutItem(run, describeStop(run, news.stop)) : undefined;
    case "condition": {
      const member = memberOf(run, news.alias);
      const item = member && attentionFor(run, member);
      return item && (item.kind === "blocker" ? plain("warning", item.reason) : aboutItem(run, item));
    }
    case "question":
      return plain("info", `${news.alias} asks: ${news.text}`);
    case "fallback":
      return plain("warning", `${describeFailure(news.alias, news.failure)} It goes on with ${news.model}.`);
    case "restart":
      return plain(
        "warning",
        `${news.alias} got nowhere, and begins again in a fresh session with ${news.model}. ${news.reason}`,
      );
    case "escalation":
      return plain("info", `The same tests failed again, so ${news.model} takes over as ${news.role}.`);
    case "checkout_changed":
      return plain("warning", describeCheckoutChanges(news.alias, news.files));
    case "plan":
      return run.plan ? { notice: `${run.id} has a plan:\n${quote(outlineOf(run.plan))}` } : undefined;
    case "queue":
      return { toast: toast("info", news.text.split("\n")[0] ?? ""), notice: news.text };
    case "end":
      return {
        toast: toast(variants[outcomeOf(run) ?? "applied"] ?? "success", headlineOf(run), installFirst(run)),
        notice: reportOf(run),
      };
  }
}

function outlineOf(plan: NonNullable<Run["plan"]>): string {
  const titles = ownStepsOf(plan).map(({ title }, index) => `${index + 1}. ${oneLine(title, 100)}`);
  const more = titles.length > SHOWN_STEPS && `and ${plural(titles.length - SHOWN_STEPS, "more step")}`;
  return [oneLine(plan.note, 300), ...titles.slice(0, SHOWN_STEPS), more].filter(Boolean).join("\n");
}

function aboutItem({ id }: Run, { severity, reason, advice, targetAlias }: AttentionItem): Words {
  const target = targetAlias ? ` --target ${targetAlias}` : "";
  const how = /`[a-z]+`/.test(advice)
    ? ` Ask for that here, or run \`team-relay intervene ${id} <action>${target}\`.`
    : "";
  return {
    toast: toast(severity === "info" ? "info" : "warning", reason, advice),
    notice: `${id}: ${reason}\n\n${advice}${how}`,
  };
}

function toast(variant: Toast["variant"], text: string, advice = ""): Toast {
  return { variant, message: `${oneLine(inlineQuotes(text), 240)} ${advice}`.trim() };
}
