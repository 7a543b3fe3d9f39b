import { charts } from "../../src/machines/charts.ts";
import { nodesOf } from "../../src/machines/workflow/routes.ts";
import { chartOf } from "../../src/relay/engine/snapshots.ts";
import { present } from "../../src/relay/runs/view/announcements.ts";

/** The names of all transitions that any actor of this test file has taken. */
const taken = new Set();

/** Read from the chart's own definition, so that a new transition cannot go unnoticed. */
export function transitionsNotTaken(chart, workflow) {
  return [...namesIn(chart, workflow).values()].filter((name) => !taken.has(name));
}

const names = new WeakMap();

/** Stages of one kind share their rules, so those go by the kind's name, whatever the workflow. */
function namesIn(chart, workflow) {
  const below = (node) => [node, ...Object.values(node.states).flatMap(below)];
  const stages = workflow ? nodesOf(workflow).map(({ stage }) => stage) : [];
  const nameOf = (node, event, { guard, meta, actions, target }, index) => {
    const kind = node.path.length === 2 && stages.find(({ name }) => name === node.key)?.kind;
    if (kind) return `${kind}: ${meta?.outcome ?? guard} ${actions[0] ?? target[0].key}`;
    if (node.key === "ready" && workflow)
      return `ready: ${actions[0]?.replace(/^begin (?!verifying).*/, "begin") ?? target[0].id}`;
    return `${node.id}: ${event}[${index}]`;
  };
  const pairs = () =>
    below(chart.root).flatMap((node) =>
      [...node.transitions, ["always", node.always ?? []]].flatMap(([event, transitions]) =>
        transitions.map((each, index) => [each, nameOf(node, event, each, index)]),
      ),
    );
  if (!names.has(chart)) names.set(chart, new Map(pairs()));
  return names.get(chart);
}

/** The engine without a database: it wires the charts together through their commands and timers. */
export class Actors {
  now = Date.parse("2030-01-01T00:00:00Z");
  snapshots = new Map();
  timers = new Map();
  outbox = new Map();
  /** Every effect that was ever asked for, and every remark in the journal. */
  effects = [];
  notes = [];
  #commands = [];
  #messages = [];

  /** False if the event changed nothing. */
  send(id, event) {
    const changed = this.#deliver({ type: "tell", to: id, event });
    this.#follow();
    return changed;
  }

  spawn(machine, id, input) {
    this.#deliver({ type: "spawn", machine, id, input });
    this.#follow();
  }

  #follow() {
    for (let count = 0; this.#messages.length > 0; count++) {
      if (count > 1000) throw new Error("The actors keep telling each other things.");
      this.#deliver(this.#messages.shift());
    }
  }

  #deliver(message) {
    const id = message.to ?? message.id;
    const before = this.snapshots.get(id);
    if (Boolean(before) === (message.type === "spawn")) return false;
    const stamped = { ...JSON.parse(JSON.stringify(message.event ?? message.input)), at: this.now };
    const after = before
      ? before.machine.transition(before, stamped, this.#scopeOf(id))
      : chartOf(charts, message.machine, stamped).getInitialSnapshot(this.#scopeOf(id), stamped);
    if (after.status === "error") throw after.error;
    this.snapshots.set(id, after);
    for (const command of this.#commands.splice(0))
      for (const each of command.type === "announce"
        ? present(after.context, command.announcement)
        : [command])
        this.#carryOut(each);
    return after !== before;
  }

  /** What XState's pure `transition` passes, and an inspector, since only that is told which transitions fire. */
  #scopeOf(id) {
    return {
      self: {},
      system: {
        _sendInspectionEvent({ _transitions = [], snapshot }) {
          for (const transition of _transitions)
            taken.add(namesIn(snapshot.machine, snapshot.context.workflow).get(transition));
        },
      },
      actionExecutor: ({ type, params }) => {
        if (type === "xstate.emit") this.#commands.push(params.event);
        if (type === "xstate.cancel") this.timers.delete(`${id} ${params.sendId}`);
        if (type === "xstate.raise")
          this.timers.set(`${id} ${params.id}`, { id, event: params.event, dueAt: this.now + params.delay });
      },
    };
  }

  #carryOut(command) {
    if (command.type === "execute") {
      const effect = { key: command.key, ...command.effect, halted: false };
      this.outbox.set(effect.key, effect);
      this.effects.push(effect);
    } else if (command.type === "halt") {
      if (this.outbox.has(command.key)) this.outbox.get(command.key).halted = true;
    } else if (command.type === "note") this.notes.push(command);
    else this.#messages.push(command);
  }
}
