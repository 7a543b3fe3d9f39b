import type { Alerts, Overview, QueuedRun, RunPage, RunSummary } from "../../contract/overview.ts";
import { titleOf } from "../../contract/text.ts";
import type { RunSnapshot } from "../runs/actors.ts";
import { planQueue } from "../runs/queue/plan.ts";
import { readRuns } from "../runs/queue/read-runs.ts";
import { describePlace } from "../runs/queue/view.ts";
import type { Services } from "../services.ts";
import { findFinishedRuns, findUnlistedRuns, listRunsLate, type RunFilter } from "./finished-runs.ts";
import { lastDays, spendingOf, sumUp } from "./spending.ts";
import { summaryOf, termsOf, wordsOf } from "./summary.ts";

const SPENDING_DAYS = 14;
const RECENTLY_ENDED = 20;
const LATE_BATCH = 25;

export interface RunQuery extends RunFilter {
  offset: number;
  limit: number;
}

/** Lists the runs of all projects. The open ones come from the engine's memory, and the others from an index. */
export class RunLists {
  readonly #services: Services;
  readonly #summaries = new WeakMap<RunSnapshot, RunSummary>();
  #unlisted: string[] = [];
  #firstBatch: Promise<void> | undefined;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Those that need a user, then the others that are going, then the queued, then those that are over. */
  async page({ offset, limit, ...filter }: RunQuery): Promise<RunPage> {
    const { needingUser, running, waiting } = this.#group(await this.#openRuns(), filter);
    const open = [...needingUser, ...running, ...waiting];
    const going = open.slice(offset, offset + limit);
    const over = await this.#finished(filter, Math.max(0, offset - open.length), limit - going.length);
    return { ...over, runs: [...going, ...over.runs], total: open.length + over.total };
  }

  /** Only the finished runs are paged, and the search does not narrow the spending. */
  async overview({ offset, limit, ...filter }: RunQuery): Promise<Overview> {
    const { engine, clock } = this.#services;
    const finished = await this.#finished(filter, offset, limit);
    const open = await this.#openRuns();
    const { needingUser, running } = this.#group(open, filter);
    const days = lastDays(SPENDING_DAYS, clock.now());
    const spent = await engine.store.db.dailySpending.findMany({
      where: { project: filter.project, day: { gte: days[0] } },
    });
    const beingSpent = await Promise.all(
      open.filter(matching({ project: filter.project })).map(({ context }) => spendingOf(engine, context)),
    );
    const spending = sumUp([...spent, ...beingSpent.flat()]).filter(({ day }) => days.includes(day));
    return { needingUser, running, queued: queuedRuns(open, filter), finished, days, spending };
  }

  async alerts(): Promise<Alerts> {
    const { needingUser } = this.#group(await this.#openRuns(), {});
    return { needingUser, ended: (await this.#finished({}, 0, RECENTLY_ENDED)).runs };
  }

  /** Leaves the runs of an earlier version that are not listed yet to the next hub. */
  stop(): void {
    this.#unlisted = [];
  }

  async #openRuns(): Promise<RunSnapshot[]> {
    const runs = await readRuns(this.#services.engine, { open: true });
    return runs.filter((snapshot) => !snapshot.hasTag("over"));
  }

  /** The newest comes first in each group. */
  #group(
    open: RunSnapshot[],
    filter: RunFilter,
  ): Record<"needingUser" | "running" | "waiting", RunSummary[]> {
    const runs = open
      .filter(matching(filter))
      .reverse()
      .map((snapshot) => {
        const summary = this.#summaries.get(snapshot) ?? summaryOf(snapshot);
        this.#summaries.set(snapshot, summary);
        return summary;
      });
    return {
      needingUser: runs.filter(({ need }) => need),
      running: runs.filter(({ need, status }) => !need && status !== "queued"),
      waiting: runs.filter(({ need, status }) => !need && status === "queued"),
    };
  }

  async #finished(filter: RunFilter, skip: number, take: number): Promise<RunPage> {
    this.#firstBatch ??= this.#catchUp();
    await this.#firstBatch;
    const isIncomplete = this.#unlisted.length > 0;
    return {
      ...(await findFinishedRuns(this.#services.engine.store.db, filter, { skip, take })),
      isIncomplete,
    };
  }

  /** Resolves once the newest of an earlier version's runs are listed. The others follow, between other work. */
  async #catchUp(): Promise<void> {
    const { engine, log } = this.#services;
    const listNext = async (): Promise<void> => {
      await listRunsLate(engine, this.#unlisted.slice(0, LATE_BATCH));
      this.#unlisted.splice(0, LATE_BATCH);
    };
    const listRest = async (): Promise<void> => {
      while (this.#unlisted.length > 0) await listNext();
    };
    const giveUp = (err: unknown): void => {
      log.error({ err }, "The runs of an earlier version could not be listed");
      this.#firstBatch = undefined;
    };
    try {
      this.#unlisted = await findUnlistedRuns(engine);
      if (this.#unlisted.length > 0) await listNext();
      listRest().catch(giveUp);
    } catch (error) {
      giveUp(error);
    }
  }
}

function matching({ project, search = "" }: RunFilter): (snapshot: RunSnapshot) => boolean {
  const terms = termsOf(search);
  return ({ context: run }) =>
    run.project === (project ?? run.project) && terms.every((term) => wordsOf(run).includes(term));
}

function queuedRuns(open: RunSnapshot[], filter: RunFilter): QueuedRun[] {
  const wanted = open.filter(matching(filter)).map(({ context }) => context);
  return [...new Set(wanted.map(({ project }) => project))].sort().flatMap((project) =>
    planQueue(open, project).flatMap((place, _, { length }) => {
      const { id: runId, task, hostAway } = place.run;
      const { position, waitsFor } = describePlace(place);
      const standing = { position, isLast: position === length, waitsFor, isAway: Boolean(hostAway) };
      return wanted.includes(place.run) ? { runId, task: titleOf(task, 200), project, ...standing } : [];
    }),
  );
}
