import type { Clock } from "../contract/clock.ts";
import type { Input, OperationName, Output } from "../contract/operations/index.ts";
import type { Caller } from "../contract/operations/operation.ts";
import type { Engine, Log } from "./engine/engine.ts";
import type { Hosts } from "./hosts/hosts.ts";
import type { LiveWork } from "./hosts/live-work.ts";

/** What an operation's handler works with. */
export interface Services {
  readonly engine: Engine;
  readonly hosts: Hosts;
  readonly liveWork: LiveWork;
  readonly clock: Clock;
  readonly log: Log;
}

/** The handlers of one part of the operations' table. Input is parsed and the caller admitted before any is called. */
export type Handlers<Table> = {
  [Name in keyof Table & OperationName]: (input: Input<Name>, caller: Caller) => Promise<Output<Name>>;
};
