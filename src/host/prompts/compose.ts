import { inert } from "../../contract/inert.ts";
import type { Content } from "../../contract/prompts.ts";
import { roleFor } from "../../contract/roles.ts";
import { quote } from "../../contract/text.ts";
import type { HostContext } from "../context.ts";
import { describeBrief, describeFollowUp } from "./briefs.ts";
import { mailPrompt } from "./mail.ts";
import { fill, type Prompt } from "./prompt.ts";
import { taskPrompt } from "./task.ts";
import { rolePrompt } from "./templates.ts";

export async function promptFor(
  content: Content,
  sessionID: string,
  { hub, hostId, toolPrefix: prefix }: HostContext,
): Promise<Prompt> {
  switch (content.kind) {
    case "work":
      return workPrompt(content);
    case "question":
      return {
        text: fill("question", { ...content, text: quote(inert(content.text)), prefix }),
      };
    case "notice":
      return { text: `[Team Relay] ${inert(content.text)}` };
    case "mail":
      return mailPrompt(content, { sessionID, call: hub.call, hostId, prefix });
    case "task":
      return taskPrompt(content);
  }
}

function workPrompt({
  explain,
  brief,
  instructions,
  followUp,
  notes,
}: Extract<Content, { kind: "work" }>): Prompt {
  const sections = [
    explain && rolePrompt(roleFor[explain]),
    brief && describeBrief(brief),
    instructions && `The user's standing instructions for your role:\n${instructions}`,
    followUp && describeFollowUp(followUp),
    ...notes.map(({ from, text }) => `A note from the ${from}:\n${quote(text)}`),
    !brief && !followUp && "Go on with your assignment, and end with your signal.",
  ];
  return {
    text: sections.filter(Boolean).join("\n\n"),
    files: brief && "attachments" in brief ? brief.attachments : undefined,
  };
}
