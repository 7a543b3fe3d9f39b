import { allInert, inertJson } from "../../contract/inert.ts";
import type { JournalEntry } from "../../contract/journal.ts";
import { dotted } from "../../contract/states.ts";
import { clip, plural } from "../../contract/text.ts";
import { type Context, hubOf } from "../context.ts";
import { type ExitCode, exitCodes } from "../exit-codes.ts";
import { table } from "../terminal/layout.ts";

const LONGEST_DATA = 160;

export async function inspect(
  context: Context,
  id: string,
  { at, json }: { at?: number; json?: boolean },
): Promise<void> {
  const { out } = context;
  const snapshot = await hubOf(context).call("journal_snapshot", { id, at });
  if (json) return out.json(snapshot);
  const actors = allInert([snapshot, ...snapshot.children]);
  const rows = actors.map((actor) => [actor.id, actor.machine, dotted(actor.value)]);
  out.view([out.colors.bold(`At position ${snapshot.seq}`), ...table(rows, out.width(), "  "), ""]);
  if (snapshot.context !== null) return out.json(snapshot.context);
  out.text("The context is unknown here: version 0.1.0 did not store it, and it could not be rebuilt.");
}

export async function events(
  context: Context,
  id: string,
  { after = 0, json }: { after?: number; json?: boolean },
): Promise<void> {
  const { out } = context;
  const hub = hubOf(context);
  const entries: JournalEntry[] = [];
  let page = await hub.call("journal_events", { id, afterSeq: after });
  while (page.events.length > 0) {
    entries.push(...page.events);
    page = await hub.call("journal_events", { id, afterSeq: entries.at(-1)?.seq });
  }
  if (json) return out.json({ ...page, events: entries });

  const rows = allInert(entries).map(({ seq, at, actorId, kind, type, state = "", data }) => [
    String(seq).padStart(String(page.latestSeq).length),
    out.colors.dim(new Date(at).toISOString()),
    actorId,
    kind === "ignored" ? out.colors.dim(`${type} (ignored)`) : type,
    state,
    Object.keys(data).length > 0 ? out.colors.dim(clip(inertJson(data), LONGEST_DATA)) : "",
  ]);
  out.view(table(rows, out.width()));
}

export async function verify(context: Context, { json }: { json?: boolean }): Promise<ExitCode> {
  const result = await hubOf(context).call("journal_verify", {});
  const { actors, faults } = result;
  const verdict = faults.length === 0 ? "each gives its stored snapshot" : plural(faults.length, "error");
  const lines = faults.map(({ id, reason }) => `${id}: ${reason}`);
  if (json) context.out.json(result);
  else context.out.text([...lines, `Checked ${plural(actors, "journal")}: ${verdict}.`].join("\n"));
  return faults.length === 0 ? exitCodes.ok : exitCodes.failed;
}
