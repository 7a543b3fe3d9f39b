import { actorOfKey } from "../../src/machines/commands.ts";
import { jobTypes } from "../../src/machines/run/jobs.ts";
import type { Commit } from "../../src/relay/engine/transaction.ts";
import { CANNOT_TAKE_OUT } from "./landing.ts";
import { type FakeOpenCode, MANAGER_RULES } from "./opencode.ts";
import { SECRET } from "./turns.ts";
import type { World } from "./world.ts";

/** For all runs, tasks and messages of one seed. The default budget alone would let a loop make 1,000. */
const MOST_REQUESTS = 200;
const EXPECTED_ERROR = new RegExp(`${CANNOT_TAKE_OUT}|aborted`);

/** Watches what reaches OpenCode, the repository and the hub, and calls the first breach of a guarantee. */
export class Referee {
  breach: string | undefined;
  /** From the acknowledgement of a user's pause until they set about lifting it. */
  readonly pausedRuns = new Set<string>();
  /** The sessions in which a user has aborted a turn or typed. */
  readonly touched = new Set<string>();
  /** Those that a user has set about canceling. */
  readonly canceledRuns = new Set<string>();
  commits = 0;
  requests = 0;
  /** For each run, how many more requests its workers may make. */
  readonly #allowances = new Map<string, number>();
  readonly #runOfSession = new Map<string, string>();
  readonly #world: World;
  readonly #hostOfRun = new Map<string, FakeOpenCode>();
  readonly #runOfWorker = new Map<string, string>();
  readonly #merged = new Set<string>();
  readonly #jobs = new Set<string>();
  /** The state of each run, oldest first. */
  readonly #states = new Map<string, string>();

  constructor(world: World) {
    this.#world = world;
  }

  demand(holds: unknown, breach: string) {
    if (holds || this.breach) return;
    this.breach = breach;
    this.#world.log(`BREACH ${breach}`);
  }

  hubComplained({ err }: { err?: Error & { code?: string } }, message: string) {
    this.demand(err?.code === "STORAGE_FAILED", `The hub logged an error. ${message}: ${err?.stack}`);
  }

  sentToHub(name: string, input: object) {
    this.demand(!JSON.stringify(input).includes(SECRET), `A raw provider error left the host in ${name}.`);
  }

  committed({ entries, effects }: Commit) {
    this.commits += entries.length > 0 ? 1 : 0;
    for (const { stream, actorId, kind, type, state = "", data } of entries) {
      const isUnprovoked =
        type === "effect.failed" && kind !== "ignored" && !EXPECTED_ERROR.test(data.reason);
      this.demand(!isUnprovoked, `An effect of ${actorId} failed: ${data.reason}`);
      if (type === "worker.created") this.#runOfWorker.set(actorId, stream);
      if (type === "worker.joined") this.#runOfSession.set(data.sessionID, stream);
      if (type === "intervene.extend" && kind !== "ignored") this.#allowances.delete(stream);
      const isNamed = type !== "agent.failed" || (data.agentId !== "unknown" && data.provider && data.model);
      this.demand(isNamed, `A failure of ${actorId} does not name its agent, provider and model.`);
      const detail = data.news?.kind ?? (data.result ?? data).outcome?.kind ?? data.reason ?? "";
      this.#world.log(`  ${actorId} ${kind} ${type} ${detail} → ${state}`);
      if (actorId !== stream || !actorId.startsWith("run-") || !state) continue;
      if (type === "queue.turn") this.#gaveTurn(actorId);
      this.#states.set(actorId, state);
      this.#world.runIsIn(actorId, state);
    }
    for (const { effect } of effects) {
      const runId = this.#runOfWorker.get(effect.input.letter?.sender?.id);
      this.demand(!this.pausedRuns.has(runId), `A worker of ${runId} was prompted against a user's pause.`);
    }
  }

  requested({ info }) {
    const { requestBudget, steps, workflow } = this.#world.scenario;
    const atOnce = Math.max(
      steps,
      ...workflow.stages.map(({ roles = [], candidates }) => candidates ?? roles.length),
    );
    this.demand(++this.requests <= MOST_REQUESTS, `The models were asked more than ${MOST_REQUESTS} times.`);
    const runId = this.#runOfSession.get(info.id);
    if (!runId) return;
    // When one worker reaches the budget, each of the others may have a request under way.
    const left = this.#allowances.get(runId) ?? requestBudget + atOnce - 1;
    this.demand(left > 0, `${runId} made a request after its budget was used up.`);
    this.#allowances.set(runId, left - 1);
  }

  /** Wraps the way in which a host executes effects. */
  watch(opencode: FakeOpenCode, execute) {
    return async (context, type: string, input, execution) => {
      const { key, again, signal } = execution;
      const { sessionID } = input;
      if (!opencode.life.isAlive) return execute(context, type, input, execution);
      this.#world.log(
        `OpenCode ${opencode.pid}: ${type} ${key}${again ? " again" : ""}${signal.aborted ? " halted" : ""}`,
      );
      this.#working(opencode, this.#runOfWorker.get(input.letter?.sender?.id) ?? actorOfKey(key));
      const tell = (news) => {
        const isStuck = ["hanging", "retrying"].includes(opencode.turnIn(sessionID)?.phase);
        this.demand(news.kind !== "quiet" || isStuck, `${sessionID} was falsely reported as stalled.`);
        execution.tell(news);
      };
      const isFirst = (what: string) =>
        type in jobTypes && !this.#jobs.has(`${key} ${what}`) && this.#jobs.add(`${key} ${what}`);
      if (isFirst("begun")) this.#world.onEffect(type, actorOfKey(key));
      const executed = await execute(context, type, input, { ...execution, tell });
      if (isFirst("done")) this.#world.passMilestone();
      const isFalse = executed.result.outcome?.kind === "taken_over" && !this.touched.has(sessionID);
      this.demand(!isFalse, `${sessionID} was reported as taken over, and no user touched it.`);
      return executed;
    };
  }

  creatingSession({ metadata, parentID, permission }) {
    const sessions = Object.values(this.#world.disk.sessions);
    const hasTwin = metadata && sessions.some(({ info }) => info.metadata?.teamRelay === metadata.teamRelay);
    this.demand(!hasTwin, `A session was created twice for ${metadata?.teamRelay}.`);
    const inherits = () => JSON.stringify(permission).includes(JSON.stringify(MANAGER_RULES.at(-1)));
    this.demand(!parentID || inherits(), "A worker's session lacks its manager's rules.");
  }

  prompting(opencode: FakeOpenCode, { info, messages }, body) {
    const busy = this.#world.opencodes.find((each) => each.turnIn(info.id));
    // The limit of guarantee 3: no process can see the turn that a user has just begun in another.
    const isUnseen =
      busy?.pid !== opencode.pid &&
      !messages.findLast((each) => each.info.role === "user")?.parts[0]?.metadata;
    this.demand(
      !busy || isUnseen,
      `OpenCode ${opencode.pid} prompted ${info.id}, which was in a turn in ${busy?.pid}.`,
    );
    this.demand(body.agent === info.agent, `A prompt made ${info.id} the agent ${body.agent}.`);
  }

  stored({ info, messages }, { metadata }) {
    if (!metadata) return;
    const copies = messages.filter(({ parts }) => parts[0]?.metadata?.teamRelay === metadata.teamRelay);
    this.demand(copies.length === 1, `${info.id} got the prompt ${metadata.teamRelay} twice.`);
  }

  merging(directory: string) {
    const isHere = ({ info }) => info.directory === directory;
    const isEdited = this.#world.opencodes.some((each) =>
      each.turns().some(({ session }) => isHere(session)),
    );
    this.demand(!isEdited, `${directory} was merged while a worker was still in a turn there.`);
    const said = Object.values(this.#world.disk.sessions).flatMap((each) =>
      isHere(each) ? each.messages : [],
    );
    const handIn = `${directory} ${said.length}`;
    this.demand(!this.#merged.has(handIn), `One hand-in in ${directory} was merged twice.`);
    this.#merged.add(handIn);
  }

  #gaveTurn(runId: string) {
    this.#world.reached.add("queue: turn");
    const states = [...this.#states];
    const next = states.find(([, state]) => state === "queued")?.[0];
    this.demand(next === runId, `${runId} overtook ${next} in the queue.`);
    const atWork = states.find(([, state]) => /^(ready|progress|done)/.test(state))?.[0];
    const mayOverlap = this.#world.scenario.land === "branch";
    this.demand(!atWork || mayOverlap, `${runId} had its turn while ${atWork} was at work.`);
  }

  #working(opencode: FakeOpenCode, runId: string) {
    if (!runId.startsWith("run-")) return;
    const earlier = this.#hostOfRun.get(runId) ?? opencode;
    const isFree = earlier === opencode || !earlier.life.isAlive || earlier.isQuitting;
    this.demand(isFree, `OpenCode ${opencode.pid} works on ${runId} while ${earlier.pid} still has it.`);
    this.#hostOfRun.set(runId, opencode);
  }
}
