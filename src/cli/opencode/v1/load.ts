import { messageOf, type RelayError } from "../../../contract/errors.ts";
import type { PluginState, Project } from "../adapter.ts";
import { brokenConfig } from "../adapter.ts";
import type { OpenCodeClient } from "../client.ts";

/** OpenCode 1 does not list its plugins, and skips one that fails in silence. So this looks for the plugin's tools. */
export async function load(client: OpenCodeClient, { directory, signal }: Project): Promise<PluginState> {
  const options = { directory, signal };
  try {
    const commands = await client.request<{ name: string }[]>("GET", "/command", options);
    const tools = await client.request<string[]>("GET", "/experimental/tool/ids", options);
    const loaded = tools.some((name) => name.endsWith("team_status"));
    return { loaded, commands: commands.map(({ name }) => name), errors: [] };
  } catch (error) {
    throw configError(error, directory) ?? error;
  }
}

/** OpenCode's own refusal quotes the whole file. */
function configError(error: unknown, directory: string): RelayError | undefined {
  const found = /"name":"Config\w*Error"(?:.*?"path":("(?:[^"\\]|\\.)*"))?/.exec(messageOf(error));
  if (!found) return undefined;
  const file: string | undefined = found[1] && JSON.parse(found[1]);
  return brokenConfig(file, `Run \`opencode debug config\` in ${directory} to see why.`);
}
