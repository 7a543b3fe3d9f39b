import type { EffectInput } from "../../../contract/effects.ts";
import type { AttentionItem, Outcome } from "../../../contract/status.ts";
import { inlineQuotes, oneLine, plural, quote } from "../../../contract/text.ts";
import { type Command, Outputs } from "../../../machines/commands.ts";
import { tellInbox } from "../../../machines/inbox/inbox.ts";
import type { AnnouncedEvent, Announcement } from "../../../machines/run/announce.ts";
import { stopsOf } from "../../../machines/run/blockers.ts";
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
  const { event, toastKey, chat } = announcement as Announcement;
  const words = wordsFor(run, event);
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

/** Undefined if the event is outdated by the time that the run has come to rest. */
function wordsFor(run: Run, event: AnnouncedEvent): Words | undefined {
  const plain = (variant: Toast["variant"], text: string): Words => ({
    toast: toast(variant, text),
    notice: `${run.id}: ${text}`,
  });
  switch (event.kind) {
    case "stop":
      return stopsOf(run).includes(event.stop) ? aboutItem(run, describeStop(run, event.stop)) : undefined;
    case "condition": {
      const member = memberOf(run, event.alias);
      const item = member && attentionFor(run, member);
      return item && (item.kind === "blocker" ? plain("warning", item.reason) : aboutItem(run, item));
    }
    case "question":
      return plain("info", `${event.alias} asks: ${event.text}`);
    case "fallback":
      return plain(
        "warning",
        `${describeFailure(event.alias, event.failure)} It goes on with ${event.model}.`,
      );
    case "restart":
      return plain(
        "warning",
        `${event.alias} got nowhere, and begins again in a fresh session with ${event.model}. ${event.reason}`,
      );
    case "escalation":
      return plain("info", `The same tests failed again, so ${event.model} takes over as ${event.role}.`);
    case "checkout_changed":
      return plain("warning", describeCheckoutChanges(event.alias, event.files));
    case "plan":
      return run.plan ? { notice: `${run.id} has a plan:\n${quote(outlineOf(run.plan))}` } : undefined;
    case "queue":
      return { toast: toast("info", event.text.split("\n")[0] ?? ""), notice: event.text };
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
