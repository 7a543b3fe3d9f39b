import { type CommandName, commandTable } from "../commands/table.ts";
import { activity } from "../process-state.ts";
import type { Context } from "./api.ts";
import type { OpenDirectory } from "./directory.ts";

/** A command asks no model. Its result is a notice in the chat, which the model reads with its next turn. */
export async function addCommands(context: Context, opened: Promise<OpenDirectory>): Promise<void> {
  await context.command.transform((commands) => {
    for (const name of Object.keys(commandTable) as CommandName[]) {
      commands.add({
        name,
        description: commandTable[name],
        async execute({ sessionID, prompt }) {
          const [{ instance, runtime }, { runCommand }] = await Promise.all([
            opened,
            import("../commands/run.ts"),
          ]);
          const { agent, model, variant, parentID } = (await runtime.session(sessionID)) ?? {};
          if (!parentID) instance.report({ type: "person.typed", sessionID });
          const attachments = (prompt.files ?? []).map(({ uri, name: filename }) => ({
            url: uri,
            // OpenCode tells a file's type from its bytes.
            mime: /^data:([^;,]+)/.exec(uri)?.[1] ?? "text/plain",
            filename,
          }));
          const { result, forUser, forModel } = await runCommand(instance.ready, {
            name,
            text: prompt.text,
            attachments,
            sessionID,
            agent,
            model,
            variant,
          });

          const notice = { sessionID, description: forUser, text: forModel, resume: false };
          if (activity.isSettled(sessionID)) return void (await context.session.synthetic(notice));
          // In a turn, a notice would cost a model request.
          await runtime.toast({ message: result, variant: "info" });
          activity
            .whenSettled(sessionID)
            .then(() => context.session.synthetic(notice))
            // The session was deleted.
            .catch(() => undefined);
        },
      });
    }
  });
}
