import type { HubClient } from "../../src/client/hub/client.ts";
import { RelayError } from "../../src/contract/errors.ts";
import { HostIdentity } from "../../src/contract/host-events.ts";
import type { Relay } from "../../src/relay/relay.ts";
import type { Life } from "./time.ts";
import type { World } from "./world.ts";

const overTheWire = (value) => (value === undefined ? value : JSON.parse(JSON.stringify(value)));

/** A process's way to the hub, which drops, doubles and delays requests and their answers, and breaks streams. */
export function connectToHub(world: World, life: Life) {
  const { random, hubs, scenario, timeline } = world;
  const goesWrong = (what: string) => random.chance(scenario.networkFaults / 2) && world.note(what);
  const lag = () => (goesWrong("delay") ? random.between(200, 8000) : random.between(1, 10));

  async function request<Answer>(
    serve: (relay: Relay) => Promise<Answer>,
    mayDouble = true,
  ): Promise<Answer> {
    const hub = await hubs.reach();
    await life.sleep(0);
    return new Promise((resolve, reject) => {
      const hangUp = () => life.after(lag(), () => reject(new RelayError("HUB_UNAVAILABLE", "No answer.")));
      if (goesWrong("dropped request")) return void hangUp();
      const stopListening = hub.life.onEnd(hangUp);
      const reply = (settle) => (value) => {
        stopListening();
        if (!hub.life.isAlive) return;
        if (goesWrong("dropped answer")) hangUp();
        else life.after(lag(), () => settle(value));
      };
      hub.life.after(lag(), () => {
        serve(hub.relay).then(overTheWire).then(reply(resolve), reply(reject));
        if (mayDouble && goesWrong("doubled request"))
          hub.life.after(random.between(0, 3000), () => serve(hub.relay).catch(() => {}));
      });
    });
  }

  /** Like the real client, it asks once more under the same id when there is no answer. */
  function call(name, input, caller) {
    // The simulated project has no files, so the scenario's workflow takes the place of the default one.
    const own = name === "workflow_read" && scenario.workflow.text && { text: scenario.workflow.text };
    const sent = overTheWire({
      input: { ...input, ...own },
      caller: { callId: crypto.randomUUID(), ...caller },
    });
    world.referee.sentToHub(name, sent.input);
    // A refusal leaves no receipt, so a late copy of a refused intervention would be a new one.
    const ask = () =>
      request((relay) => relay.call(name, sent.input, sent.caller), name !== "team_intervene");
    return ask().catch((error) => (error.code === "HUB_UNAVAILABLE" ? ask() : Promise.reject(error)));
  }

  /** Resolves when the stream has broken. What was still on its way is lost. */
  async function stream(identity: HostIdentity, signal: AbortSignal, onEvent) {
    const hub = await hubs.reach();
    await life.sleep(lag());
    return new Promise<void>((resolve) => {
      let isOpen = true;
      let arrival = 0;
      let connected: Promise<() => void> | undefined;
      function close() {
        if (!isOpen) return;
        isOpen = false;
        signal.removeEventListener("abort", close);
        resolve();
        hub.life.after(lag(), async () => (await connected)?.());
      }
      function send(event: string, data: unknown) {
        if (!hub.life.isAlive) return;
        if (random.chance(0.3) && goesWrong("broken stream")) close();
        arrival = Math.max(arrival, timeline.elapsed + lag());
        life.after(arrival - timeline.elapsed, () => isOpen && onEvent(event, overTheWire(data)));
      }
      signal.addEventListener("abort", close);
      hub.life.onEnd(close);
      life.onEnd(close);
      if (!isOpen || signal.aborted) return close();
      connected = hub.relay.hosts.connect(identity, (dispatch) => send("effect", dispatch));
      connected = connected.then((hangUp) => {
        send("ready", {});
        return hangUp;
      }, close);
    });
  }

  const client: HubClient = {
    call,
    reach: async () => void (await hubs.reach()),
    async follow(path, signal, onEvent) {
      const identity = HostIdentity.parse(Object.fromEntries(new URLSearchParams(path.split("?")[1])));
      while (!signal.aborted) {
        await stream(identity, signal, onEvent);
        await life.sleep(random.between(200, 800));
      }
    },
  };
  return { ...client, request };
}
