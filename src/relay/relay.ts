import type { Clock } from "../contract/clock.ts";
import type { ConnectCluster } from "../contract/cluster-client.ts";
import { RelayError } from "../contract/errors.ts";
import { parseArguments } from "../contract/operations/arguments.ts";
import { type Call, isOperation, operations } from "../contract/operations/index.ts";
import type { Caller, Operation } from "../contract/operations/operation.ts";
import { charts } from "../machines/charts.ts";
import type { Log } from "./engine/engine.ts";
import { Engine } from "./engine/engine.ts";
import type { Charts } from "./engine/snapshots.ts";
import { runTimers } from "./engine/timers.ts";
import { journalHandlers } from "./history/handlers.ts";
import { Hosts } from "./hosts/hosts.ts";
import { LiveWork } from "./hosts/live-work.ts";
import { listFinishedRuns } from "./overview/finished-runs.ts";
import { reportToChats } from "./remote/chat-reports.ts";
import { withRemoteRuns } from "./remote/handlers.ts";
import { Membership } from "./remote/membership.ts";
import { createRooms } from "./rooms/rooms.ts";
import { openTeamRoom } from "./rooms/team-room.ts";
import { teamHandlers } from "./runs/handlers.ts";
import { watchPullRequests } from "./runs/pull-request-watch.ts";
import { advanceQueues } from "./runs/queue/turns.ts";
import { followWorkers } from "./runs/reactions.ts";
import { present } from "./runs/view/announcements.ts";
import type { Handlers, Services } from "./services.ts";
import { sessionHandlers } from "./sessions/handlers.ts";
import type { Store } from "./store/store.ts";
import { createTasks } from "./tasks/tasks.ts";

export interface RelayDependencies {
  store: Store;
  clock: Clock;
  log: Log;
  isAlive(pid: number): boolean;
  charts?: Charts;
  connectCluster?: ConnectCluster;
}

/** The hub without its server: all that it decides, behind the table of operations. */
export interface Relay extends Services {
  call: Call;
  readonly cluster: Membership;
  /** Call it once every reaction is registered: overdue timers fire from here on. */
  start(): Promise<void>;
  /** Lets the work that has begun finish. The store stays open. */
  stop(): Promise<void>;
}

export function createRelay({ store, clock, log, isAlive, ...rest }: RelayDependencies): Relay {
  const engine = new Engine({ store, charts: rest.charts ?? charts, present, clock, log });
  const hosts = new Hosts({ engine, clock, log, isAlive });
  const services = { engine, hosts, liveWork: new LiveWork(), clock, log };
  engine.react(followWorkers);
  engine.react(advanceQueues);
  engine.react(listFinishedRuns);

  const rooms = createRooms(services);
  const tasks = createTasks(services);
  const pullRequests = watchPullRequests(services);
  const cluster = new Membership(rest.connectCluster);
  const chatReports = reportToChats(services, cluster);

  const handlers: Handlers<typeof operations> = {
    ...withRemoteRuns(teamHandlers(services, openTeamRoom), services, cluster, chatReports),
    ...pullRequests.handlers,
    ...rooms.handlers,
    ...tasks.handlers,
    ...sessionHandlers(services, [rooms.onSession, tasks.onSession]),
    ...journalHandlers(engine),
  };

  async function call(name: string, input: unknown, caller: Caller): Promise<unknown> {
    if (!isOperation(name)) {
      throw new RelayError(
        "NOT_FOUND",
        `There is no operation ${name}. There are: ${Object.keys(operations).join(", ")}.`,
      );
    }
    const operation: Operation = operations[name];
    if (!operation.callers.includes(caller.as))
      throw new RelayError("FORBIDDEN", `The ${caller.as} may not call ${name}.`);
    return handlers[name](parseArguments(operation.input, input) as never, caller);
  }

  let stopTimers = (): void => {};
  return {
    ...services,
    call: call as Call,
    cluster,
    async start() {
      await hosts.start();
      stopTimers = runTimers(engine, clock, log);
      await pullRequests.start();
      chatReports.check();
    },
    async stop() {
      stopTimers();
      pullRequests.stop();
      chatReports.stop();
      hosts.stop();
      await engine.idle();
      await hosts.dispatcher.idle();
      await cluster.close();
    },
  };
}
