import type { Command } from "commander";
import type { Context } from "../context.ts";
import type { Finish } from "../exit-codes.ts";
import { JSON_FLAG } from "./flags.ts";

export function addSetupCommands(program: Command, context: Context, finish: Finish): void {
  const setup = (): Promise<typeof import("../commands/install.ts")> => import("../commands/install.ts");
  program
    .command("install")
    .description("add the plugin to OpenCode's config")
    .option("--project", "edit this project's config instead of yours")
    .action(async ({ project = false }) => (await setup()).installCommand(context, project));

  program
    .command("uninstall")
    .description("take the plugin out of OpenCode's config")
    .action(async () => (await setup()).uninstallCommand(context));

  program
    .command("workflows [name]")
    .description("list the workflows, or print one with its chart")
    .option(...JSON_FLAG)
    .action(async (name, options) => {
      const { listWorkflows, showWorkflow } = await import("../commands/workflows.ts");
      finish(name ? showWorkflow(context, name, options) : listWorkflows(context, options));
    });

  program
    .command("doctor")
    .description("check OpenCode, the plugin, git, the settings, the workflows and the hub")
    .option(...JSON_FLAG)
    .action(async (options) =>
      finish(await (await import("../commands/doctor.ts")).doctor(context, options)),
    );
}
